#pragma once

#include <cstddef>
#include <string>

namespace kinfill::mpi {

/// Starts MPI for a program whose main thread alone calls it. Works with no launcher too.
void initialize(int& argc, char**& argv);

/// Throws InputError if a launcher started several processes, but MPI sees this one as alone. That
/// happens when the launcher belongs to another MPI library.
void check_launcher(std::size_t world_size);

/// Collective on the world. It is a call and not a destructor, so no rank can unwind into it alone.
void finalize();

/// The MPI library's name and version. It needs no `initialize`.
[[nodiscard]] std::string library_version();

}  // namespace kinfill::mpi
