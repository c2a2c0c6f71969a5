#pragma once

#include <cstdint>
#include <string>

#include "io/hdf5/wrapper/cell_type.hpp"
#include "job/job.hpp"
#include "mpi/communicator.hpp"

namespace kinfill::job {

/// What the user asked `generate` for.
struct Recipe {
  io::TableName output;
  RowNumber rows = 0;
  std::size_t columns = 0;
  double gap_rate = 0;
  std::uint64_t seed = 0;
  io::CellType type;
  bool force = false;
};

/// Collective on `comm`. Writes a synthetic table, a block at a time, and returns its gap count.
std::uint64_t generate(const mpi::Communicator& comm, const Recipe& recipe, Observer& observer);

}  // namespace kinfill::job
