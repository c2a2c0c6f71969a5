#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "cuda/gpu.hpp"
#include "kinfill/options.hpp"
#include "search/guessing_index.hpp"

namespace kinfill {

/// What searches a shard. It affects speed and memory, but never the answer.
struct Backend {
  const Kernels* kernels = &usable_kernels().front();
  std::optional<FilterKind> filter{};  ///< On the CPU; by default the faster one for the rows.
  std::optional<cuda::Gpu> gpu{};

  /// Collective on `comm`, of which `mates` are the ranks on this node. Throws InputError if the
  /// device is not there.
  [[nodiscard]] static Backend on(Device device, const Collectives& comm,
                                  std::span<const Rank> mates) {
    return {.gpu =
                device == Device::cuda ? std::optional(cuda::take_gpu(comm, mates)) : std::nullopt};
  }

  /// An index for lists of at most `k` donors. The shard and `order` must outlive it.
  [[nodiscard]] std::unique_ptr<ShardIndex> index(ShardView shard, const ColumnOrder& order,
                                                  std::size_t k) const {
    if (gpu) return cuda::make_index(*gpu, shard, order.metric(), k);
    if (GuessingIndex::pays(shard.cells.rows, k))
      return std::make_unique<GuessingIndex>(shard, order, k, *kernels, filter);
    return std::make_unique<TreeIndex>(shard, order, k, *kernels, filter);
  }
};

}  // namespace kinfill
