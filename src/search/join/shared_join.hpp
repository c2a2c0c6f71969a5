#pragma once

#include <cstdint>

#include "core/collectives.hpp"
#include "search/join/self_join.hpp"

namespace kinfill {

struct SharedJoin {
  bool is_complete = false;  ///< The same on all the ranks.
  Work work;
  std::uint64_t bytes_sent = 0;
};

/// Collective on `holders`, which all have the same shard and so the same tree. They share the
/// pairs, and each ends with all the pools. They give up as soon as the pace shows that it would
/// take over `seconds`.
[[nodiscard]] SharedJoin join_together(const SelfJoin& join, Pools& pools,
                                       const Collectives& holders, double seconds,
                                       const Poll& poll);

}  // namespace kinfill
