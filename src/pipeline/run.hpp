#pragma once

#include <functional>

#include "io/publication.hpp"
#include "pipeline/setup.hpp"

namespace kinfill::pipeline {

/// Called on the root when the work is done, to add files that are to appear along with the output.
using AddFiles = std::function<void(const Account&, io::Publication&)>;

/// Collective on `comm`. Imputes a file. If any rank fails, all throw comm::AgreedFailure.
[[nodiscard]] Account run(const comm::Communicator& comm, const Setup& setup, const Job& job,
                          Observer& observer, const AddFiles& add_files);

}  // namespace kinfill::pipeline
