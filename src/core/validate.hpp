#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

#include "kinfill/options.hpp"

namespace kinfill {

/// Whether a cell is infinite, or too large for its square to be summed.
[[nodiscard]] inline bool is_unusable(double cell) { return std::abs(cell) > kMaxMagnitude; }

/// The position of the first such cell.
[[nodiscard]] std::optional<std::size_t> first_unusable(std::span<const double> cells);

}  // namespace kinfill
