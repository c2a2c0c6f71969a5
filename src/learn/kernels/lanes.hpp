#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/range.hpp"

namespace kinfill::learn {

inline constexpr std::size_t kLanes = 8;

/// Floats that the kernels treat side by side. Their number is the same on every CPU, and so is the
/// order of every sum, which is why instruction sets give the same bits.
struct alignas(kLanes * sizeof(float)) Lanes : std::array<float, kLanes> {};

/// Item `i` of those that are spread over consecutive Lanes.
[[nodiscard]] inline float& lane(Lanes* all, std::size_t i) { return all[i / kLanes][i % kLanes]; }
[[nodiscard]] inline float lane(const Lanes* all, std::size_t i) {
  return all[i / kLanes][i % kLanes];
}

}  // namespace kinfill::learn
