#pragma once

#include <array>
#include <cstdint>

#include "job/setup.hpp"
#include "stats/profile.hpp"

namespace kinfill::job {

/// What one pass over a job's tables gives.
struct LoadedTables {
  /// Collective on `comm`. Checks every cell of both tables, and passes on any hints.
  LoadedTables(const mpi::Communicator& comm, const Setup& setup, const Job& job,
               Observer& observer);

  Range own_rows;                        ///< Of the training table.
  Table slice;                           ///< Those rows.
  Profile profile;                       ///< Of the input.
  std::uint64_t cells_out_of_range = 0;  ///< Of the input.
  /// The fingerprints of the training table, and of the input if that is another.
  std::array<std::uint64_t, 2> contents{};
};

}  // namespace kinfill::job
