#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/table.hpp"
#include "learn/warp.hpp"

namespace kinfill::learn {

/// How far a gap's 90% interval reaches to either side, in scores. Its logarithm is linear in some
/// signs of how hard the gap is to fill.
struct Width {
  /// The first is 1, and the second the logarithm of a rough standard deviation.
  using Terms = std::array<float, 6>;

  /// `variance` is that rough one. The `others` are variances that also tell of the miss.
  [[nodiscard]] static Terms terms(double variance, std::array<double, 2> others, double centre,
                                   const Warp& warp);
  /// Of a normal distribution, and a little more.
  [[nodiscard]] static double plain_reach(double variance) { return 1.7 * std::sqrt(variance); }
  [[nodiscard]] double reach(const Terms& terms) const;

  std::array<double, 6> weights{0.5, 1};  ///< As for a normal distribution.
  /// Hardly any hidden cell had a larger second term. Beyond it, the reach grows to the plain one.
  double hardest = kInfinity;
};

/// A hidden cell, and how far its score was from the centre of its interval.
struct Miss {
  std::uint32_t column = 0;
  float size = 0;
  Width::Terms terms{};
};

/// For each column, a quantile regression, drawn towards that over all columns. It covers nine
/// cells in ten, and no fewer among the narrow or the wide. `misses` are in order of columns, and
/// from a table of this many rows.
[[nodiscard]] std::vector<Width> fit_widths(std::span<const Miss> misses, std::size_t columns,
                                            RowNumber rows);

}  // namespace kinfill::learn
