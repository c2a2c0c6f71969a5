#include "series/timed_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "core/deal.hpp"
#include "core/groups.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::series {
namespace {

/// A row's group, time and number. No two rows have the same.
using SortKey = std::array<std::uint64_t, 3>;

SortKey key_of(const TimedRows& rows, const Groups& groups, std::size_t i) {
  return {groups.of(rows.cells.view()[i]), to_ordinal(rows.times[i]), rows.numbers[i]};
}

std::vector<LocalRow> sorted_order(const TimedRows& rows, const Groups& groups) {
  const auto precedes = [&](LocalRow a, LocalRow b) {
    return key_of(rows, groups, a) < key_of(rows, groups, b);
  };
  std::vector<LocalRow> order = numbers_below(rows.times.size());
  if (!std::ranges::is_sorted(order, precedes)) parallel_sort(std::span(order), precedes);
  return order;
}

/// Moves row `order[i]` to place i, along the cycles of the permutation, so it needs no copy.
void permute(TimedRows& rows, std::vector<LocalRow> order) {
  for (LocalRow start = 0; start < order.size(); ++start) {
    LocalRow to = start;
    for (; order[to] != start; to = std::exchange(order[to], to)) {
      std::ranges::swap_ranges(rows.cells.span()[to], rows.cells.span()[order[to]]);
      std::swap(rows.times[to], rows.times[order[to]]);
      std::swap(rows.numbers[to], rows.numbers[order[to]]);
    }
    order[to] = to;
  }
}

/// Collective on `comm`. The places in `order` of the rows for each rank. The key of each rank's
/// first row, which is to be row `firsts[rank]` of the whole, is found a bit at a time.
std::vector<Range> parts_for_ranks(const Collectives& comm, const TimedRows& rows,
                                   const Groups& groups, std::span<const LocalRow> order,
                                   std::span<const RowNumber> firsts) {
  const auto count_below = [&](const SortKey& key) -> std::uint64_t {
    return std::ranges::lower_bound(order, key, {},
                                    [&](LocalRow i) { return key_of(rows, groups, i); }) -
           order.begin();
  };
  std::vector<SortKey> keys(comm.size());
  Collectives::Words counts(comm.size());
  for (std::size_t word = 0; word < SortKey().size(); ++word) {
    for (std::uint64_t bit = std::uint64_t{1} << 63; bit != 0; bit /= 2) {
      for (SortKey& key : keys) key[word] |= bit;
      std::ranges::transform(keys, counts.begin(), count_below);
      comm.sum_words(counts);
      for (Rank r = 0; r < comm.size(); ++r) keys[r][word] ^= counts[r] > firsts[r] ? bit : 0;
    }
  }
  std::vector<Range> parts;
  for (Rank r = 0; r < comm.size(); ++r)
    parts.push_back(
        {count_below(keys[r]), r + 1 < comm.size() ? count_below(keys[r + 1]) : order.size()});
  return parts;
}

/// Collective on `comm`. The rows that belong here, in no order.
TimedRows trade_rows(const Collectives& comm, const TimedRows& rows, const Groups& groups,
                     RowNumber first) {
  const TableView cells = rows.cells.view();
  const std::vector<LocalRow> order = together(comm, [&] { return sorted_order(rows, groups); });
  const std::vector<Range> parts = parts_for_ranks(
      comm, rows, groups, order, comm.concatenate(std::span<const RowNumber>(&first, 1)));
  TimedRows own = together(comm, [&] {
    return TimedRows{Table(cells.rows, cells.columns), Buffer<double>(cells.rows),
                     Buffer<RowNumber>(cells.rows)};
  });
  const auto pack = [&](std::size_t place, Collectives::Words& parcel) {
    const LocalRow i = order[place];
    parcel.push_back(rows.numbers[i]);
    parcel.push_back(std::bit_cast<std::uint64_t>(rows.times[i]));
    for (const double cell : cells[i]) parcel.push_back(std::bit_cast<std::uint64_t>(cell));
  };
  std::size_t held = 0;
  deal(comm, parts, cells.rows * (cells.columns + 2), pack, [&](auto words) {
    for (auto word = words.begin(); word != words.end(); ++held) {
      own.numbers[held] = *word++;
      own.times[held] = std::bit_cast<double>(*word++);
      for (double& cell : own.cells.span()[held]) cell = std::bit_cast<double>(*word++);
    }
  });
  return own;
}

}  // namespace

void sort_by_time(const Collectives& comm, TimedRows& rows, std::optional<std::uint32_t> group) {
  const Groups groups{group};
  RowNumber first = rows.times.size();
  comm.sum_below({&first, 1});
  together(comm, [&] { rows.numbers = Buffer<RowNumber>(rows.times.size()); });
  std::iota(rows.numbers.span().begin(), rows.numbers.span().end(), first);
  if (comm.size() > 1) rows = trade_rows(comm, rows, groups, first);
  together(comm, [&] { permute(rows, sorted_order(rows, groups)); });
}

}  // namespace kinfill::series
