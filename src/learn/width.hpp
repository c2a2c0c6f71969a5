#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kinfill::learn {

/// How far a gap's 90% interval reaches to either side, in scores. Its logarithm is linear in some
/// signs of how hard the gap is to fill.
struct Width {
  /// The first is 1, and the second the logarithm of a rough standard deviation.
  using Terms = std::array<float, 5>;

  /// `variance` is that rough one. The `others` are variances that also tell of the miss.
  [[nodiscard]] static Terms terms(double variance, std::array<double, 2> others, double centre);
  [[nodiscard]] double reach(const Terms& terms) const;

  std::array<double, 5> weights{0.5, 1};  ///< As for a normal distribution.
};

/// A hidden cell, and how far its score was from the centre of its interval.
struct Miss {
  std::uint32_t column = 0;
  float size = 0;
  Width::Terms terms{};
};

/// For each column, a quantile regression, drawn towards that over all columns. It covers nine
/// cells in ten, and no fewer among the narrow or the wide. `misses` are in order of columns.
[[nodiscard]] std::vector<Width> fit_widths(std::span<const Miss> misses, std::size_t columns);

}  // namespace kinfill::learn
