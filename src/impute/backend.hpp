#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "search/guessing_index.hpp"

namespace kinfill {

/// What searches a shard. It affects speed and memory, but never the answer.
struct Backend {
  const Kernels* kernels = &usable_kernels().front();
  std::optional<FilterKind> filter{};  ///< By default the faster one for the rows.

  /// An index for lists of at most `k` donors. The shard and `order` must outlive it.
  [[nodiscard]] std::unique_ptr<ShardIndex> index(ShardView shard, const ColumnOrder& order,
                                                  std::size_t k) const {
    if (GuessingIndex::pays(shard.cells.rows, k))
      return std::make_unique<GuessingIndex>(shard, order, k, *kernels, filter);
    return std::make_unique<TreeIndex>(shard, order, k, *kernels, filter);
  }
};

}  // namespace kinfill
