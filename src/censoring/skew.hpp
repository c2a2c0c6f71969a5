#pragma once

#include <cmath>
#include <span>

#include "censoring/detection.hpp"

namespace kinfill::censoring {

/// A rising map that takes the skew out of a column, so that a normal distribution suits its lower
/// tail too. It is smooth, and its slope goes from `1 - bend` far below 0 to `1 + bend` far above.
struct Skew {
  /// The one that brings the `seen` values nearest to normal quantiles. They ascend, and are those
  /// of `cells` that `detection` let through.
  [[nodiscard]] static Skew fit(std::span<const double> seen, double cells, Detection detection);

  [[nodiscard]] double remove(double x) const { return x + bend * (std::sqrt(1 + x * x) - 1); }
  [[nodiscard]] double restore(double y) const {
    const double shifted = y + bend;
    const double rest = 1 - bend * bend;
    return (shifted - bend * std::sqrt(shifted * shifted + rest)) / rest;
  }

  double bend = 0;
};

}  // namespace kinfill::censoring
