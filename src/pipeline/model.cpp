#include "pipeline/model.hpp"

#include "comm/agree.hpp"

namespace kinfill::pipeline {

/// What every rank works out alike from one shared sample.
struct Model::Sampled {
  Sampled(TableView sample, const Metric& metric, std::size_t ranks)
      : order(sample, metric), cuts(sample, order, ranks) {}

  ColumnOrder order;
  Cuts cuts;
};

Model::Model(const comm::Communicator& comm, Table slice, RowNumber first_row, const Metric& metric,
             std::size_t k, const Kernels& kernels)
    : Model(comm, slice, first_row, k, kernels,
            Sampled(share_sample(comm, slice.view()).view(), metric, comm.size())) {}

Model::Model(const comm::Communicator& comm, Table& slice, RowNumber first_row, std::size_t k,
             const Kernels& kernels, Sampled sampled)
    : cuts_(std::move(sampled.cuts)),
      shard_(cuts_.deal(comm, std::move(slice), first_row)),
      index_(comm::together(comm, [&] { return Index(shard(), std::move(sampled.order), k); })),
      router_(comm, cuts_, index_, kernels) {}

}  // namespace kinfill::pipeline
