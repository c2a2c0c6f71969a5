#pragma once

#include <cstddef>
#include <cstdint>

#include "host/memory.hpp"
#include "job/job.hpp"
#include "mpi/search_buffers.hpp"

namespace kinfill::job {

/// How a rank spends its memory, which is at most 2.5 times its share of the training table
/// plus 256 MiB.
struct Budget {
  std::uint64_t shard_rows = 0;  ///< At most.
  std::uint64_t peak_bytes = 0;  ///< Expected, at most.
  std::uint64_t block_rows = 0;  ///< Rows of the input in hand at once.
  mpi::SearchBuffers buffers;
};

/// Throws InputError, with the ranks or nodes that would do, if the job cannot fit.
/// The index may have more columns than the table. `extra_bytes` is what reading the tables takes,
/// besides their rows.
[[nodiscard]] Budget plan_budget(const Shape& shape, std::size_t indexed_columns,
                                 std::uint64_t extra_bytes, const host::MemoryLimit& limit);

}  // namespace kinfill::job
