#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tune/trials.hpp"

namespace kinfill::tune {

/// Where a value stands among a column's hidden cells, from 0 to 1. On this scale a miss among
/// small values counts as much as one among large, however skewed the column.
class Percentiles {
 public:
  Percentiles(std::span<const Hidden> cells, std::size_t columns);

  /// The column must have a hidden cell.
  [[nodiscard]] double of(std::size_t column, double value) const;

 private:
  /// Between knots, the scale is a straight line.
  struct Knot {
    double value;
    double place;
  };

  std::vector<Knot> knots_;
  std::vector<std::size_t> starts_;  ///< Of each column's knots, and then their end.
};

}  // namespace kinfill::tune
