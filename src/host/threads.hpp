#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "core/collectives.hpp"

namespace kinfill::host {

/// Collective on `comm`. Gives this rank `wanted` threads or, for zero, OMP_NUM_THREADS or its fair
/// share of the CPUs that it and `mates`, the ranks on its node, may use. Warns if binding leaves
/// most of them idle.
void set_threads(const Collectives& comm, std::span<const Rank> mates, std::size_t wanted,
                 const std::function<void(const std::string&)>& warn);

}  // namespace kinfill::host
