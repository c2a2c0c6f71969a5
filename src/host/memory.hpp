#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/collectives.hpp"

namespace kinfill::host {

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
[[nodiscard]] MemoryLimit tightest_memory_limit(const Collectives& comm,
                                                std::span<const Rank> mates);

}  // namespace kinfill::host
