#pragma once

#include <cstddef>

#include "core/shard.hpp"
#include "cuda/donor_order.hpp"
#include "cuda/row_store.hpp"

namespace kinfill::cuda {

/// A shard's donors, cut into equal parts of which the GPU holds one at a time. Mostly there is
/// one.
class DeviceShard {
 public:
  /// A part takes about `memory_bytes` at most.
  DeviceShard(ShardView shard, const Metric& metric, std::size_t k, std::size_t memory_bytes);

  [[nodiscard]] ShardView host() const { return shard_; }
  [[nodiscard]] const Metric& metric() const { return metric_; }
  [[nodiscard]] const DonorOrder& order() const { return order_; }
  [[nodiscard]] std::size_t parts() const { return parts_; }

  /// Puts a part on the GPU, unless it is there. Nothing may be using the last one.
  void load(std::size_t part, Uploader& uploader);

  /// The part that is loaded.
  [[nodiscard]] const Donors& donors() const { return donors_; }

 private:
  DeviceShard(ShardView shard, const Table& sample, const Metric& metric, std::size_t k,
              std::size_t memory_bytes);

  ShardView shard_;
  const Metric& metric_;
  DonorOrder order_;
  std::size_t parts_;

  Stream stream_;
  Donors donors_;
  RowStore rows_;
  DeviceArray<LocalRow> shard_rows_;
  DeviceArray<LocalRow> column_ends_;
  DeviceArray<double> centres_;
  DeviceArray<double> factors_;
  DeviceArray<double> key_factors_;
  DeviceArray<double> caps_;
};

}  // namespace kinfill::cuda
