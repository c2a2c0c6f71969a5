#pragma once

#include <span>

#include "method/donor.hpp"

namespace kinfill {

/// Puts the best first.
void sort_donors(std::span<Donor> donors);

}  // namespace kinfill
