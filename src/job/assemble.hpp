#pragma once

#include "job/output_plan.hpp"
#include "job/workspace.hpp"

/// The ranks share the copying and the compressing here. `tick` is called often on each.
namespace kinfill::job {

/// Collective on `comm`.
void copy_file(const mpi::Communicator& comm, const io::Path& from, const io::Path& to,
               const io::Tick& tick);

/// Collective on `comm`. Copies all of a contiguous matrix's file but its cells.
void copy_around_matrix(const mpi::Communicator& comm, const io::Dataset& matrix,
                        const io::Path& to, const io::Tick& tick);

/// Collective on `comm`. Makes the output from the input and a staging file of whole rows, and
/// returns it.
[[nodiscard]] io::Path assemble_matrix(const mpi::Communicator& comm, const Workspace& workspace,
                                       const io::Dataset& matrix, Assembly assembly,
                                       const io::Tick& tick);

}  // namespace kinfill::job
