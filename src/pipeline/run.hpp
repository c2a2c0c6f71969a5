#pragma once

#include "comm/communicator.hpp"
#include "pipeline/job.hpp"

namespace kinfill::pipeline {

/// Collective on `comm`. Imputes a file. If any rank fails, all throw comm::AgreedFailure.
[[nodiscard]] Account run(const comm::Communicator& comm, const Job& job, Observer& observer);

}  // namespace kinfill::pipeline
