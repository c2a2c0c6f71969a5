#include "pipeline/setup.hpp"

#include <fmt/format.h>

#include "comm/agree.hpp"
#include "impute/block.hpp"
#include "kinfill/error.hpp"
#include "pipeline/threads.hpp"
#include "pipeline/workspace.hpp"
#include "table/parallel.hpp"

namespace kinfill::pipeline {
namespace {

std::uint64_t chunk_bytes(const io::TableFile& file) {
  return file.chunk() ? (*file.chunk())[0] * (*file.chunk())[1] * file.cell_type().size : 0;
}

}  // namespace

Setup::Setup(const comm::Communicator& comm, const Job& job, Observer& observer)
    : input(comm::together(comm, [&] { return io::TableFile(job.input, "--dataset"); })) {
  comm::together(comm, [&] {
    if (job.train) separate_train.emplace(*job.train, "--train-dataset");
    if (train().columns() != input.columns()) {
      throw InputError(
          fmt::format("{} has {} columns, but the training table {} has {}; they must "
                      "have the same columns in the same order",
                      input.label(), input.columns(), train().label(), train().columns()));
    }
    kernels = job.isa.empty() ? &usable_kernels().front() : &find_kernels(job.isa);
    k = list_length(job.options, train().rows());
  });

  comm::on_root(comm, [&] {
    std::vector<io::Path> keep = files();
    keep.push_back(job.output);
    check_side_outputs(job.side_outputs, job.force, keep);
    if (const auto warning = input.marker_warning()) observer.warn(*warning);
    if (const auto warning = train().marker_warning(); warning && job.train)
      observer.warn(*warning);
  });

  const std::vector<comm::Rank> mates = comm.node_mates();
  set_threads(comm, mates, job.threads, observer);
  shape = {input.rows(),   train().rows(), input.columns(), comm.size(),
           thread_count(), kernels->isa,   input.label()};
  const MemoryLimit limit = tightest_memory_limit(comm, mates);
  budget = comm::together(comm, [&] {
    return plan_budget(shape, std::max(chunk_bytes(input), chunk_bytes(train())), limit);
  });
}

std::vector<io::Path> Setup::files() const {
  std::vector<io::Path> all = input.files();
  all.insert(all.end(), train().files().begin(), train().files().end());
  return all;
}

}  // namespace kinfill::pipeline
