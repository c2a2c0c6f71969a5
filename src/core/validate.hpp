#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace kinfill {

/// The position of the first cell that is infinite or beyond kMaxMagnitude.
[[nodiscard]] std::optional<std::size_t> first_unusable(std::span<const double> cells);

}  // namespace kinfill
