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
  // A float's squares have more room below 1 than lesser columns need above it.
  if (size() > 0 && spread_at(0).deviation > 0) {
    box_scale_ = 1 / std::max(0x1p-20 * spread_at(0).deviation, kLeastUnit);
  }
}

}  // namespace kinfill
