#include "learn/sample_split.hpp"

#include <algorithm>

#include "core/duplicates.hpp"
#include "core/select.hpp"

namespace kinfill::learn {
namespace {

using Order = std::vector<std::uint32_t>;

Order shuffled_in_stretches(std::size_t rows, std::size_t length, Random& random) {
  Order order;
  for (const std::size_t stretch : shuffled(divide_up(rows, length), random)) {
    const Range some = Range{stretch * length, rows}.take(length);
    for (std::size_t row = some.begin; row < some.end; ++row)
      order.push_back(static_cast<std::uint32_t>(row));
  }
  return order;
}

/// Moves copies up to the first of them.
void gather_copies(TableView sample, Order& order) {
  const Buffer<LocalRow> originals = group_duplicates(sample, order);
  std::vector<std::size_t> first_of(order.size());
  for (std::size_t i = order.size(); i-- > 0;) first_of[originals[i]] = i;
  std::vector<std::size_t> place(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) place[order[i]] = first_of[originals[i]];
  std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return place[row]; });
}

}  // namespace

bool has_runs_of_gaps(TableView sample) {
  constexpr double kFewestGaps = 20;
  std::vector<double> gaps(sample.columns);
  std::vector<double> followed(sample.columns);
  for (std::size_t row = 1; row < sample.rows; ++row) {
    for (std::size_t j = 0; j < sample.columns; ++j) {
      gaps[j] += is_gap(sample[row - 1][j]) ? 1 : 0;
      followed[j] += is_gap(sample[row - 1][j]) && is_gap(sample[row][j]) ? 1 : 0;
    }
  }
  const auto rows = static_cast<double>(sample.rows);
  for (std::size_t j = 0; j < sample.columns; ++j) {
    const double by_chance = gaps[j] * gaps[j] / rows;
    if (std::min(gaps[j], rows - gaps[j]) >= kFewestGaps &&
        followed[j] - by_chance > 0.4 * (gaps[j] - by_chance))
      return true;
  }
  return false;
}

SampleSplit::SampleSplit(TableView sample, const Encoding& encoding, std::size_t held_out_rows,
                         Random random)
    : is_by_stretches(has_runs_of_gaps(sample)), half_of(sample.rows) {
  const std::size_t length = is_by_stretches ? std::clamp<std::size_t>(sample.rows / 40, 1, 64) : 1;
  Order order = shuffled_in_stretches(sample.rows, length, random);
  if (encoding.are_copies_repeats()) gather_copies(sample, order);
  for (const std::uint32_t place : shuffled(sample.rows, random)) {
    (place < held_out_rows ? held_out : training).push_back(order[place]);
    half_of[order[place]] = 2 * place < held_out_rows ? 0 : 1;
  }
}

}  // namespace kinfill::learn
