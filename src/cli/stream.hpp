#pragma once

#include <optional>

#include "cli/console.hpp"
#include "mpi/communicator.hpp"

namespace kinfill::cli {

/// Whether the job goes from a pipe to standard output, and needs nothing but a row and the model
/// to finish that row.
[[nodiscard]] bool can_stream(const job::Job& job);

/// Collective on `comm`. Does such a job, and writes rows while later ones are still arriving.
/// Returns nothing if the output was closed before the end.
///
/// Each *batch* of rows is an ordinary job on a file. That file begins with the stream's *lead*,
/// its header and first rows, so that every batch is understood as those were.
[[nodiscard]] std::optional<job::RunStats> stream(const mpi::Communicator& comm, job::Job job,
                                                  Console& console);

}  // namespace kinfill::cli
