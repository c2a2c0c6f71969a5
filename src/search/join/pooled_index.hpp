#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "search/join/self_join.hpp"

namespace kinfill {

/// Serves a query that is one of the shard's own rows from that row's pool.
///
/// A pool holds the row's very nearest. So if k of them observe a gap's column, they are its k best
/// donors. Any query that its pool cannot settle, or that has none, goes to the plain index.
class PooledIndex final : public ShardIndex {
 public:
  /// The index that would otherwise serve every query. It must outlive this one.
  struct Plain {
    const ShardIndex& index;
    std::size_t k;
    double share_examined;  ///< Of all rows, by a usual query.
  };

  /// As ShardIndex::for_own_rows.
  [[nodiscard]] static Prepared make(const Plain& plain, const SelfJoin& join, Allowance allowance,
                                     const Collectives& holders, const Poll& poll);

  PooledIndex(const ShardIndex& plain, ShardView shard, Pools pools, std::vector<LocalRow> by_bytes)
      : plain_(plain), shard_(shard), pools_(std::move(pools)), by_bytes_(std::move(by_bytes)) {}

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
