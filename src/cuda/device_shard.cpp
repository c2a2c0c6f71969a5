#include "cuda/device_shard.hpp"

#include <algorithm>
#include <array>

#include "core/select.hpp"
#include "cuda/kernels/kernels.hpp"
#include "kinfill/options.hpp"
#include "search/tree/column_order.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::cuda {

DeviceShard::DeviceShard(ShardView shard, const Metric& metric, std::size_t k,
                         std::size_t memory_bytes)
    : DeviceShard(shard, sample_rows(shard.cells, ColumnOrder::sample_size(shard.cells.columns)),
                  metric, k, memory_bytes) {}

DeviceShard::DeviceShard(ShardView shard, const Table& sample, const Metric& metric, std::size_t k,
                         std::size_t memory_bytes)
    : shard_(shard), metric_(metric), order_(shard.cells, sample.view(), metric, k) {
  constexpr std::uint64_t kMostRows = 1U << 31;  // So that a padded tile's positions fit too.
  const std::size_t row_bytes = RowStore::bytes_per_row(shard.cells.columns) + sizeof(LocalRow);
  parts_ = divide_up(order_.rows().size(), std::min(fit_count(memory_bytes, row_bytes), kMostRows));

  choose_coding(sample.view());
  KeyFormula& formula = donors_.formula = metric.formula();
  formula.factors = {key_factors_.assign(formula.factors, stream_), formula.factors.size()};
  formula.caps = {caps_.assign(formula.caps, stream_), formula.caps.size()};
}

/// The filter's error grows with the square of a code, so columns are centred on their medians. One
/// scale serves all, and puts the widest column's bulk well inside the clamp. Outliers are clamped,
/// and sway neither choice.
void DeviceShard::choose_coding(TableView sample) {
  const Table quantiles = column_quantiles(sample, std::array{0.5, 0.05, 0.95, 0.0, 1.0}, {});
  const TableView at = quantiles.view();
  const auto widest = [&](std::size_t low, std::size_t high) {
    double width = 0;
    for (std::size_t j = 0; j < at.columns; ++j) {
      width = std::max(width, (at[high][j] - at[low][j]) * metric_.factors()[j]);  // Skips NaN.
    }
    return width;
  };
  const double bulk = widest(1, 2) > 0 ? widest(1, 2) : widest(3, 4);
  // Below this scale, two codes could lie further apart than Metric lets a column count.
  constexpr double kLeastScale = Coding::kLargest / kMaxMagnitude;
  const double scale = Coding::kLargest / 8 / (bulk > 0 ? bulk : 1);

  std::vector<double> centres(at[0].begin(), at[0].end());
  std::ranges::replace_if(centres, is_gap, 0);
  if (metric_.group_column()) centres[*metric_.group_column()] = kGap;
  donors_.coding = {centres_.assign(centres, stream_), factors_.assign(metric_.factors(), stream_),
                    std::clamp(scale, kLeastScale, 1 / kLeastUnit)};
}

void DeviceShard::load(std::size_t part, Uploader& uploader) {
  const Range places = Range{0, order_.rows().size()}.part(part, parts_);
  if (places == loaded_) return;
  loaded_ = places;
  try {
    const auto rows = order_.rows().subspan(places.begin, places.size());
    donors_.rows = rows_.load(
        rows.size(), shard_.cells.columns, [&](std::size_t i) { return shard_.cells[rows[i]]; },
        uploader, stream_);
    code_donors(donors_, stream_);
    donors_.shard_rows = shard_rows_.assign(rows, stream_);
    column_ends_.clear();
    for (const LocalRow end : order_.column_ends()) column_ends_.push_back(position_of(end));
    donors_.column_ends = device_column_ends_.assign(column_ends_, stream_);
    check(cudaStreamSynchronize(stream_.get()));
  } catch (...) {
    loaded_ = {};
    throw;
  }
}

Position DeviceShard::position_of(std::uint64_t place) const {
  return static_cast<Position>(std::clamp(place, loaded_.begin, loaded_.end) - loaded_.begin);
}

Range DeviceShard::positions_of(std::uint32_t group) const {
  const Range places = order_.places_of(group);
  return {position_of(places.begin), position_of(places.end)};
}

}  // namespace kinfill::cuda
