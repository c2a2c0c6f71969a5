#pragma once

#include "pipeline/cuts.hpp"
#include "pipeline/router.hpp"

namespace kinfill::pipeline {

/// One rank's shard of the training table, ready to be searched, and the way to the others.
class Model {
 public:
  /// Collective on `comm`. The ranks' slices are consecutive, and together the training table.
  Model(const comm::Communicator& comm, Table slice, RowNumber first_row, const Metric& metric,
        std::size_t k, const Kernels& kernels);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  [[nodiscard]] ShardView shard() const { return shard_.view(); }
  [[nodiscard]] const Index& index() const { return index_; }
  [[nodiscard]] const Router& router() const { return router_; }

 private:
  struct Sampled;
  Model(const comm::Communicator& comm, Table& slice, RowNumber first_row, std::size_t k,
        const Kernels& kernels, Sampled sampled);

  Cuts cuts_;
  Shard shard_;
  Index index_;
  Router router_;
};

}  // namespace kinfill::pipeline
