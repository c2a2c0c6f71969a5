#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "method/role.hpp"
#include "series/position.hpp"

namespace kinfill::series {

/// How a gap's estimate is joined with `by_row`, which the learned method makes of its row alone.
struct Blend {
  /// `by_row` is NaN for a row with nothing but its time. A number is not yet held to any range.
  [[nodiscard]] double fill(Role role, const Estimate& estimate, double by_row) const;

  float towards_row = 0;  ///< The weight of `by_row` less the estimate.
  /// And of what it finds that a linear regression does not, which holds whatever the neighbours
  /// say.
  float beyond_linear = 0;
};

/// A hidden cell, and what each model made of it.
struct Outcome {
  std::uint32_t column = 0;
  std::uint32_t row = 0;  ///< Of the sample.
  double truth = 0;
  double line = kGap;
  double by_row = kGap;
  Estimate estimate{};
  bool is_like_real = false;
};

/// For each column and kind, a ridge regression, drawn towards that over all columns of its role.
[[nodiscard]] std::vector<ByKind<Blend>> fit_blends(std::span<const Outcome> outcomes,
                                                    const Roles& roles);

}  // namespace kinfill::series
