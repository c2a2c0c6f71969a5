#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/hdf5/read/find_table.hpp"
#include "job/job.hpp"
#include "mpi/communicator.hpp"

namespace kinfill::job {

/// What a file holds.
struct Inspection {
  struct Column {
    std::string name;
    std::string_view kind;
    std::uint64_t gaps = 0;
    double lowest = kGap;
    double highest = kGap;
  };

  std::vector<io::Entry> datasets;  ///< Of an HDF5 file.
  bool must_choose = false;         ///< Among those. If so, the rest is empty.

  std::string label;
  RowNumber rows = 0;
  std::vector<std::string> remarks;
  std::vector<Column> columns;
  std::vector<std::string> objections;  ///< Each would stop a run.
  std::string remedy;                   ///< The options that get past them.
  std::vector<io::Hint> hints;
  std::vector<io::Hint> structural_gaps;  ///< Only the table's owner can say whether these apply.
};

/// Collective on `comm`. Reads the input a block at a time.
[[nodiscard]] Inspection inspect(const mpi::Communicator& comm, const schema::Choices& choices,
                                 Observer& observer);

}  // namespace kinfill::job
