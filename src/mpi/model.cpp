#include "mpi/model.hpp"

#include "core/collectives.hpp"

namespace kinfill::mpi {

Model::Model(const Communicator& comm, Table slice, RowNumber first_row, const Metric& metric,
             std::size_t k, const Kernels& kernels)
    : sample_(share_sample(comm, slice.view())),
      cuts_(sample_.view(), ColumnOrder(sample_.view(), metric), comm.size()),
      shard_(cuts_.deal(comm, std::move(slice), first_row)) {
  index_again(comm, metric, k, kernels);
}

void Model::index_again(const Communicator& comm, const Metric& metric, std::size_t k,
                        const Kernels& kernels) {
  router_.reset();
  index_.reset();
  together(comm, [&] {
    index_ = std::make_unique<Index>(shard(), ColumnOrder(sample_.view(), metric), k);
  });
  router_ = std::make_unique<Router>(comm, cuts_, *index_, kernels);
}

}  // namespace kinfill::mpi
