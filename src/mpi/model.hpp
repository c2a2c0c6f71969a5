#pragma once

#include <memory>

#include "mpi/cuts.hpp"
#include "mpi/router.hpp"

namespace kinfill::mpi {

/// One rank's shard of the training table, ready to be searched, and the way to the others.
class Model {
 public:
  /// Collective on `comm`. The ranks' slices are consecutive, and together the training table.
  Model(const Communicator& comm, Table slice, RowNumber first_row, const Metric& metric,
        std::size_t k, const Kernels& kernels);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  /// Collective on `comm`. Readies the same shards for another metric, or another k.
  void index_again(const Communicator& comm, const Metric& metric, std::size_t k,
                   const Kernels& kernels);

  [[nodiscard]] ShardView shard() const { return shard_.view(); }
  [[nodiscard]] const Index& index() const { return *index_; }
  [[nodiscard]] const Router& router() const { return *router_; }

 private:
  /// The same on every rank, so that all order the columns and cut the shards alike.
  Table sample_;
  Cuts cuts_;
  Shard shard_;
  std::unique_ptr<Index> index_;
  std::unique_ptr<Router> router_;
};

}  // namespace kinfill::mpi
