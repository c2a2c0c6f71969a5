#pragma once

#include <cstdint>

namespace kinfill::mpi {

/// The memory that a rank may use besides its share of the training table.
struct SearchBuffers {
  std::uint64_t wave_bytes = 0;     ///< Donor lists of its own queries.
  std::uint64_t serving_bytes = 0;  ///< Those of other ranks' queries, or replies on their way.
  std::uint64_t message_bytes = 0;  ///< Requests on their way out; and as much again, coming in.
  std::uint64_t spare_rows = 0;     ///< Training rows that it may hold beyond an even share.
};

}  // namespace kinfill::mpi
