#pragma once

#include <functional>

#include "io/publication.hpp"
#include "job/setup.hpp"

namespace kinfill::job {

/// Called on the root when the work is done, to add files that are to appear along with the output.
using AddFiles = std::function<void(const RunStats&, io::Publication&)>;

/// Collective on `comm`. Imputes a file. If any rank fails, all throw AgreedFailure.
[[nodiscard]] RunStats run(const mpi::Communicator& comm, const Setup& setup, const Job& job,
                           Observer& observer, const AddFiles& add_files);

}  // namespace kinfill::job
