#pragma once

#include <cstddef>
#include <span>

#include "kinfill/options.hpp"
#include "method/donor.hpp"

namespace kinfill {

/// The value that `donors`, of which there is at least one, give a gap in a table of this width.
///
/// It sorts them, since they are summed from the nearest to the farthest.
[[nodiscard]] double fill_from(std::span<Donor> donors, Weights weights, std::size_t columns);

}  // namespace kinfill
