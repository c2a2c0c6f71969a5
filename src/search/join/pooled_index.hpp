#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "search/join/self_join.hpp"

namespace kinfill {

/// Serves a query that is one of the shard's own rows from that row's pool.
///
/// A pool holds the row's very nearest. So if k of them observe a gap's column, they are its k best
/// donors. Any query that its pool cannot settle, or that has none, goes to the plain index.
class PooledIndex final : public ShardIndex {
 public:
  /// For lists of `k`. It is null if pools of a useful depth would take more than `most_bytes`, or
  /// if a row's nearest tend to lack the same columns. `plain` must outlive it.
  [[nodiscard]] static Prepared make(const ShardIndex& plain, const SelfJoin& join, std::size_t k,
                                     std::size_t most_bytes, const Poll& poll);

  PooledIndex(const ShardIndex& plain, const SelfJoin& join, Pools pools);

  [[nodiscard]] Outline outline(std::size_t bytes) const override { return plain_.outline(bytes); }
  /// Pools need no order, and the few queries that do are planned later.
  [[nodiscard]] Plan plan(const Queries& /*queries*/, std::span<const QueryId> ids) const override {
    return {{ids.begin(), ids.end()}, {}};
  }
  Work search(Queries& queries, const Plan& plan, Range part, const Poll& poll) const override;

 private:
  /// Says whether it could.
  bool serve(Queries& queries, QueryId id) const;

  const ShardIndex& plain_;
  ShardView shard_;
  Pools pools_;
  std::vector<LocalRow> by_bytes_;  ///< The rows that have pools, sorted by their bytes.
};

}  // namespace kinfill
