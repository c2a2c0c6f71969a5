#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "cuda/device_shard.hpp"
#include "search/shard_index.hpp"

namespace kinfill::cuda {

/// Takes one batch of queries after another through the part of a shard that is on the GPU.
///
/// The donors come in rounds, each as long as all before it. A round is filtered by the limits that
/// the earlier ones gave, so about k of its donors survive for each query. There is room for all of
/// them to, so no round is ever repeated, and the host queues a batch without waiting for any.
class BatchSearch {
 public:
  /// It takes about `memory_bytes` of the GPU's memory at most.
  BatchSearch(const DeviceShard& shard, Uploader& uploader, std::size_t memory_bytes)
      : shard_(shard), uploader_(uploader), memory_bytes_(memory_bytes) {}

  /// Starts on as many of `ids` as fit, and returns their number. `poll` is called while it waits.
  std::size_t start(Queries& queries, std::span<const QueryId> ids,
                    const std::function<void()>& poll);

  /// Waits for the batch that was started, if any, and offers its winners to the queries' lists.
  Work finish(const std::function<void()>& poll);

  /// Cuts the batch short, if one was started, and forgets it.
  void abandon();

 private:
  std::size_t admit(std::span<const QueryId> ids);
  void describe(std::size_t slot);
  void set_windows();
  void queue_rounds(QueryBatch batch, const std::function<void()>& poll);
  void offer_winners(std::size_t slot);

  const DeviceShard& shard_;
  Uploader& uploader_;
  std::size_t memory_bytes_;

  Queries* queries_ = nullptr;
  std::span<const QueryId> ids_;  ///< By slot. Empty between batches.
  std::vector<QueryState> states_;
  std::vector<bits::Word> wanted_;
  std::vector<Range> windows_;
  std::vector<DonorKey> winners_;
  std::uint64_t pairs_ = 0;

  Stream stream_;
  Stream control_;
  DeviceArray<std::uint32_t> cancelled_;
  RowStore rows_;
  DeviceArray<QueryState> device_states_;
  DeviceArray<bits::Word> device_wanted_;
  DeviceArray<Range> device_windows_;
  DeviceArray<Candidate> pools_;
  DeviceArray<Survivors> survivors_;
  DeviceArray<DonorKey> device_winners_;
  DeviceArray<std::uint32_t> winner_count_;
};

}  // namespace kinfill::cuda
