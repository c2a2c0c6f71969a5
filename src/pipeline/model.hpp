#pragma once

#include <vector>

#include "pipeline/cuts.hpp"
#include "pipeline/router.hpp"

namespace kinfill::pipeline {

/// One rank's part of a fitted imputer.
class Model {
 public:
  /// Collective on `comm`. The ranks' slices are consecutive, and together the training table.
  Model(const comm::Communicator& comm, Table slice, RowNumber first_row, std::size_t k,
        const Kernels& kernels);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  [[nodiscard]] std::span<const double> means() const { return means_; }
  [[nodiscard]] ShardView shard() const { return shard_.view(); }
  [[nodiscard]] const Index& index() const { return index_; }
  [[nodiscard]] const Router& router() const { return router_; }

 private:
  struct Sampled;
  Model(const comm::Communicator& comm, Table& slice, RowNumber first_row, std::size_t k,
        const Kernels& kernels, Sampled sampled);

  std::vector<double> means_;
  Cuts cuts_;
  Shard shard_;
  Index index_;
  Router router_;
};

}  // namespace kinfill::pipeline
