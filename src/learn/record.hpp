#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "method/role.hpp"

/// A *record* is a training row as the learned method searches it: numbers are scores, and gaps
/// hold guesses. Each cell also says how uncertain it is, in bits that are too low to sway a
/// search, so the records take no more memory than the rows.
namespace kinfill::learn::record {

/// 0 for an observed cell, and otherwise its standard deviation in steps, from 1.
using Doubt = std::uint32_t;
inline constexpr Doubt kDoubts = 256;
inline constexpr float kDoubtStep = 1.F / 128;
/// Above any level's code.
inline constexpr std::uint32_t kLevels = 1 << 21;

[[nodiscard]] inline Doubt doubt_for(double variance) {
  const double steps = std::sqrt(variance > 0 ? variance : 0) / kDoubtStep;
  return static_cast<Doubt>(std::clamp(steps, 1.0, kDoubts - 1.0));
}
[[nodiscard]] inline float variance_for(Doubt doubt) {
  const float deviation = kDoubtStep * static_cast<float>(doubt);
  return deviation * deviation;
}

[[nodiscard]] inline double number(double score, Doubt doubt = 0) {
  const double normal = doubt != 0 && score == 0 ? 0x1p-60 : score;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(normal) / kDoubts * kDoubts + doubt);
}
/// To the search, a guessed level equals no query's.
[[nodiscard]] inline double category(std::uint32_t level, Doubt doubt = 0) {
  return category_cell(level + doubt * kLevels);
}

[[nodiscard]] inline std::uint32_t level_in(double cell) { return category_level(cell) % kLevels; }
[[nodiscard]] inline Doubt doubt_in(double cell, Role role) {
  return is_number(role) ? std::bit_cast<std::uint64_t>(cell) % kDoubts
                         : category_level(cell) / kLevels;
}

}  // namespace kinfill::learn::record
