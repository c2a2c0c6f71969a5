#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "comm/communicator.hpp"
#include "pipeline/job.hpp"
#include "shards/room.hpp"

namespace kinfill::pipeline {

/// How a rank spends its memory, which is at most 2.5 times its shard plus 256 MiB.
struct Budget {
  std::uint64_t shard_rows = 0;
  std::uint64_t peak_bytes = 0;  ///< Expected, at most.
  std::uint64_t block_rows = 0;  ///< Rows of the input in hand at once.
  shards::Room room;
};

/// Makes large blocks go back to the system as soon as they are freed. By default the allocator
/// keeps up to 64 MiB for every thread, which the bound has no room for.
void return_freed_memory();

/// A cap on the memory of some ranks of one node.
struct MemoryLimit {
  std::uint64_t bytes = 0;
  std::uint64_t ranks = 1;
  std::string_view name;
  bool per_rank = false;

  [[nodiscard]] std::uint64_t for_each_rank() const { return bytes / ranks; }
};

/// Collective on `comm`. The limit that leaves least for each rank, on any node.
[[nodiscard]] MemoryLimit tightest_memory_limit(const comm::Communicator& comm,
                                                std::span<const comm::Rank> mates);

/// Throws InputError, with the ranks or nodes that would do, if the job cannot fit.
/// `extra_bytes` is what reading the tables takes, besides their rows.
[[nodiscard]] Budget plan_budget(const Shape& shape, std::uint64_t extra_bytes,
                                 const MemoryLimit& limit);

}  // namespace kinfill::pipeline
