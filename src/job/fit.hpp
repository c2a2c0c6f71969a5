#pragma once

#include <functional>
#include <optional>

#include "io/publication.hpp"
#include "job/setup.hpp"

namespace kinfill::job {

/// Called on the root, to add the summary and the report to the files that will appear.
using AddFindings = std::function<void(const std::optional<tune::Evaluation>&,
                                       const std::optional<learn::ExpectedError>&,
                                       const std::optional<series::Outage>&, io::Publication&)>;

/// Collective on `comm`. Reads the job's input, chooses any settings that are free, and saves both
/// as a model in its output.
void fit(const mpi::Communicator& comm, const Setup& setup, const Job& job, Observer& observer,
         const AddFindings& add_findings);

}  // namespace kinfill::job
