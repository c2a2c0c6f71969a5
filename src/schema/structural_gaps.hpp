#pragma once

#include <vector>

#include "schema/tables.hpp"

namespace kinfill::schema {

/// Collective on `comm`. Finds the columns that are never observed for some level or range of
/// another, in so many rows that it is no chance, and gives the --leave rule for each.
///
/// It reads the input twice: its columns `in_use`, and text with few levels. A table of over 256 of
/// them is not searched.
[[nodiscard]] std::vector<io::Hint> find_structural_gaps(const Collectives& comm,
                                                         const Tables& in_use,
                                                         const GapChoices& given,
                                                         Tables::Reading reading,
                                                         const io::Tick& tick);

}  // namespace kinfill::schema
