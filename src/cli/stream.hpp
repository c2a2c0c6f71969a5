#pragma once

#include <optional>
#include <string_view>

#include "cli/console.hpp"
#include "mpi/communicator.hpp"

namespace kinfill::cli {

/// Whether the job takes rows from a pipe, through a model, to standard output.
[[nodiscard]] bool is_filter(const job::Job& job);

/// What keeps such a job from finishing a row before it has seen the rest. Empty if nothing does.
[[nodiscard]] std::string_view obstacle_to_streaming(const job::Job& job);

/// Collective on `comm`. Does such a job, and writes rows while later ones are still arriving.
/// Returns nothing if the output was closed before the end.
[[nodiscard]] std::optional<job::RunStats> stream(const mpi::Communicator& comm, job::Job job,
                                                  Console& console);

}  // namespace kinfill::cli
