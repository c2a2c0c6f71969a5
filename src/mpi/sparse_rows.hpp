#pragma once

#include <cstddef>
#include <memory>

#include "core/collectives.hpp"
#include "search/tree_index.hpp"

namespace kinfill::mpi {

/// A copy, on every rank, of the few training rows that have the most gaps.
///
/// Such a row shares few columns with any query, so it is often among the nearest, wherever it
/// lies. The limits that these rows set spare a query many shards, and many rows in the others.
class SparseRows {
 public:
  /// None, which set no limits.
  SparseRows() = default;
  /// Collective on `comm`. Picks them from each rank's `own` rows.
  SparseRows(const Collectives& comm, TableView own);

  /// Readies it for lists of `k`. `order` must last until the next call.
  void build(const ColumnOrder& order, std::size_t k, const Kernels& kernels);

  /// Gives gaps limits that their k best donors are within. The lists stay empty, as each row will
  /// be met again in its shard.
  Work set_limits(Queries& queries, const Poll& poll) const;

 private:
  Table rows_;
  std::unique_ptr<TreeIndex> index_;
};

}  // namespace kinfill::mpi
