#pragma once

#include <cstddef>
#include <vector>

#include "core/shard.hpp"
#include "cuda/donor_order.hpp"
#include "cuda/rows.hpp"

namespace kinfill::cuda {

/// A shard's donors, cut into equal parts of which the GPU holds one at a time. Mostly there is
/// one.
class DeviceShard {
 public:
  /// A part takes about `memory_bytes` at most.
  DeviceShard(ShardView shard, const Metric& metric, std::size_t k, std::size_t memory_bytes);

  [[nodiscard]] ShardView host() const { return shard_; }
  [[nodiscard]] const Metric& metric() const { return metric_; }
  [[nodiscard]] std::size_t parts() const { return parts_; }

  /// Puts a part on the GPU, unless it is there. Nothing may be using the last one.
  void load(std::size_t part, Uploader& uploader);

  /// These three are about the part that is loaded.
  [[nodiscard]] const Donors& donors() const { return donors_; }
  [[nodiscard]] Range positions_of(std::uint32_t group) const;
  [[nodiscard]] Position column_end(std::size_t column) const { return column_ends_[column]; }

 private:
  DeviceShard(ShardView shard, const Table& sample, const Metric& metric, std::size_t k,
              std::size_t memory_bytes);

  void choose_coding(TableView sample);
  /// The position that a place in the order has in the loaded part, or the nearer end of that.
  [[nodiscard]] Position position_of(std::uint64_t place) const;

  ShardView shard_;
  Metric metric_;
  DonorOrder order_;
  std::size_t parts_;
  Range loaded_;  ///< Places in the order.
  std::vector<Position> column_ends_;

  Stream stream_;
  Donors donors_;
  RowStore rows_;
  DeviceArray<LocalRow> shard_rows_;
  DeviceArray<Position> device_column_ends_;
  DeviceArray<double> centres_;
  DeviceArray<double> factors_;
  DeviceArray<double> key_factors_;
  DeviceArray<double> caps_;
};

}  // namespace kinfill::cuda
