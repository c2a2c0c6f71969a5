#pragma once

#include "pipeline/setup.hpp"

namespace kinfill::pipeline {

/// Collective on `comm`. Imputes a file. If any rank fails, all throw comm::AgreedFailure.
[[nodiscard]] Account run(const comm::Communicator& comm, const Setup& setup, const Job& job,
                          Observer& observer);

}  // namespace kinfill::pipeline
