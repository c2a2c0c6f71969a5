#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "search/filters/shard_codes.hpp"
#include "search/join/pools.hpp"
#include "search/kernels/kernels.hpp"
#include "search/shard_index.hpp"

namespace kinfill {

/// Fills pools for a shard's own rows, by comparing them with every leaf. A key is the same from
/// either side, so where the tree would rule nothing out, that takes half the work of a search.
struct SelfJoin {
  /// Told by any thread of each number of pairs that it has compared.
  using OnPairs = std::function<void(std::uint64_t)>;

  ShardView shard;
  const ColumnOrder& order;
  const Kernels& kernels;
  std::span<const Leaf> leaves;
  std::span<const LocalRow> members;  ///< Of all the leaves, leaf after leaf.
  const ShardCodes& codes;

  /// It needs product codes, and a metric under which any row may lend to any other.
  [[nodiscard]] bool is_possible() const {
    return codes.products && !order.metric().demands_shared() && !order.metric().group_column();
  }
  /// Fills pool i for `rows[i]`.
  Work fill_some(std::span<const LocalRow> rows, Pools& pools) const;
  /// Fills pool i for row i of the shard, if it is a member. Rows of two leaves meet only once.
  Work fill_all(Pools& pools, const OnPairs& on_pairs) const;
  /// Offers `rows`, which are not members, and the members to each other's pools.
  Work fill_across(std::span<const LocalRow> rows, Pools& pools, const OnPairs& on_pairs) const;
  /// The join of some of the leaves alone.
  [[nodiscard]] SelfJoin among(Range some) const;
};

}  // namespace kinfill
