#pragma once

#include <cstdint>

namespace kinfill::mpi {

/// The memory that a rank may use to exchange queries.
struct SearchBuffers {
  std::uint64_t wave_bytes = 0;     ///< Donor lists of its own queries.
  std::uint64_t serving_bytes = 0;  ///< Those of other ranks' queries, or replies on their way.
  std::uint64_t message_bytes = 0;  ///< Requests on their way out; and as much again, coming in.
};

}  // namespace kinfill::mpi
