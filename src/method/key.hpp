#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "core/table.hpp"

namespace kinfill {

/// The sum of `term(j)` over the columns, where a gap's NaN counts as zero.
///
/// The order of additions is part of the answer. Whole groups of eight columns go to eight partial
/// sums, which are folded in halves; the remaining columns follow one by one. Vectors of any width
/// can keep to that. The project is compiled with -ffp-contract=off, so nothing here is fused.
template <class Term>
[[nodiscard, gnu::always_inline]] inline double sum_in_order(std::size_t columns,
                                                             const Term& term) {
  const auto square = [&](std::size_t j) __attribute__((always_inline)) {
    const double squared = term(j);
    return squared > 0 ? squared : 0;
  };
  constexpr std::size_t kGroup = 8;
  std::array<double, kGroup> part{};
  std::size_t j = 0;
  for (; j + kGroup <= columns; j += kGroup) {
#pragma omp simd
    for (std::size_t i = 0; i < kGroup; ++i) part[i] += square(j + i);
  }
  double sum =
      ((part[0] + part[4]) + (part[2] + part[6])) + ((part[1] + part[5]) + (part[3] + part[7]));
  for (; j < columns; ++j) sum += square(j);
  return sum;
}

/// The sum of squared differences over the columns that both rows observe.
[[nodiscard, gnu::always_inline]] inline double sum_of_squares(std::span<const double> a,
                                                               std::span<const double> b) {
  return sum_in_order(
      a.size(), [&](std::size_t j)
                    __attribute__((always_inline)) { return (a[j] - b[j]) * (a[j] - b[j]); });
}

inline constexpr double kRelativeMargin = 1 + 0x1p-30;
/// A bound may count in units down to this one; below it, squares overflow when scaled.
inline constexpr double kLeastUnit = 0x1p-490;

/// No pair whose key is at most `limit` has a true mean square above this.
///
/// The relative margin covers the rounding of kMaxColumns additions, of the division, and of the
/// bounds that are compared with it. The absolute one covers squares that underflow.
[[nodiscard]] inline double widened(double limit) { return limit * kRelativeMargin + 0x1p-1000; }

}  // namespace kinfill
