#include "cuda/device_shard.hpp"

#include <algorithm>

#include "core/select.hpp"
#include "cuda/coding.hpp"
#include "cuda/kernels/kernels.hpp"
#include "search/tree/column_order.hpp"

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

  const CodingChoice coding(sample.view(), metric);
  donors_.coding = {centres_.assign(coding.centres, stream_),
                    factors_.assign(metric.factors(), stream_), coding.scale};
  donors_.column_ends = column_ends_.assign(order_.column_ends(), stream_);
  KeyFormula& formula = donors_.formula = metric.formula();
  formula.factors = {key_factors_.assign(formula.factors, stream_), formula.factors.size()};
  formula.caps = {caps_.assign(formula.caps, stream_), formula.caps.size()};
  stream_.synchronize();
}

void DeviceShard::load(std::size_t part, Uploader& uploader) {
  const Range places = Range{0, order_.rows().size()}.part(part, parts_);
  if (places == donors_.places) return;
  donors_.places = {};  // In case this fails.
  const auto rows = order_.rows().subspan(places.begin, places.size());
  const auto row_at = [&](std::size_t i) { return shard_.cells[rows[i]]; };
  donors_.rows = rows_.load(rows.size(), shard_.cells.columns, row_at, uploader, stream_);
  code_donors(donors_, stream_);
  donors_.shard_rows = shard_rows_.assign(rows, stream_);
  stream_.synchronize();
  donors_.places = places;
}

}  // namespace kinfill::cuda
