#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "core/collectives.hpp"
#include "search/shard_index.hpp"

/// The search on an NVIDIA GPU. This header is all that other folders see, and needs no toolkit.
namespace kinfill::cuda {

struct Gpu {
  int ordinal = 0;  ///< Among those that the process can see.
  std::string name;
  std::size_t memory_bytes = 0;  ///< The most that an index may take.
};

/// Collective on `comm`, of which `mates` are the ranks on this node. They take the visible GPUs in
/// turn, and a lone one takes its current GPU. Ranks that get the same one share its free memory.
/// It becomes the thread's current GPU, as a return to another would open a context there.
///
/// Throws InputError if there is no GPU that this build can use.
[[nodiscard]] Gpu take_gpu(const Collectives& comm, std::span<const Rank> mates);

/// An index for lists of at most `k` donors. A shard that does not fit is streamed through the GPU.
/// The shard and the metric must outlive it.
[[nodiscard]] std::unique_ptr<ShardIndex> make_index(const Gpu& gpu, ShardView shard,
                                                     const Metric& metric, std::size_t k);

}  // namespace kinfill::cuda
