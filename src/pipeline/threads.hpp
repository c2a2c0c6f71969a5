#pragma once

#include <cstddef>
#include <span>

#include "comm/communicator.hpp"
#include "pipeline/job.hpp"

namespace kinfill::pipeline {

/// Collective on `comm`. Sets this rank's number of threads: `wanted`, or if that is zero,
/// OMP_NUM_THREADS or its fair share of the CPUs that it and its node's `mates` may use.
void set_threads(const comm::Communicator& comm, std::span<const comm::Rank> mates,
                 std::size_t wanted, Observer& observer);

}  // namespace kinfill::pipeline
