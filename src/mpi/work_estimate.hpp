#pragma once

#include <cstdint>
#include <vector>

#include "core/collectives.hpp"
#include "search/kernels/kernels.hpp"

namespace kinfill::mpi {

/// Collective on `comm`. For each leaf of a tree of `sample`, by node: how many of some trial
/// queries could not rule it out. The work that its rows will bring is nearly in proportion.
///
/// The queries are rows of the sample, and each rank tries its own.
[[nodiscard]] std::vector<std::uint64_t> count_visits(const Collectives& comm, const Tree& tree,
                                                      TableView sample, const ColumnOrder& order,
                                                      const Kernels& kernels);

}  // namespace kinfill::mpi
