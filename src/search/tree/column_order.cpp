#include "search/tree/column_order.hpp"

#include "core/range.hpp"
#include "core/select.hpp"
#include "method/key.hpp"

namespace kinfill {

std::size_t ColumnOrder::sample_size(std::size_t columns) {
  return std::min<std::size_t>(2048, fit_count(8 * kMiB, columns * sizeof(double)));
}

ColumnOrder::ColumnOrder(TableView sample, Metric metric)
    : metric_(std::move(metric)),
      spreads_(measure_spreads(sample, metric_.factors())),
      columns_(numbers_below(sample.columns)) {
  std::stable_sort(columns_.begin(), columns_.end(), [&](std::uint32_t a, std::uint32_t b) {
    return spreads_[a].weight() > spreads_[b].weight();
  });
  for (const std::uint32_t column : columns_) factors_.push_back(metric_.factors()[column]);
  const auto is_number = [&](std::uint32_t column) { return !metric_.is_category(column); };
  if (!std::ranges::all_of(columns_, is_number))
    std::ranges::partition_copy(columns_, std::back_inserter(numbers_),
                                std::back_inserter(categories_), is_number);

  constexpr std::size_t kMostOutsized = 3;
  constexpr double kOutsizedBy = 16;
  for (std::size_t count = 1; count <= kMostOutsized && count < size(); ++count) {
    const Spread& last = spread_at(count - 1);
    if (last.observed == 1 || !is_number(columns_[count - 1])) break;
    const double next = spread_at(count).deviation;
    if (next > 0 && last.deviation > kOutsizedBy * next) outsized_count_ = count;
  }

  // A float's squares have more room below 1 than lesser columns need above it.
  if (size() > 0 && spread_at(0).deviation > 0) {
    box_scale_ = 1 / std::max(0x1p-20 * spread_at(0).deviation, kLeastUnit);
  }
}

}  // namespace kinfill
