#pragma once

#include <cstddef>
#include <vector>

#include "core/table.hpp"

namespace kinfill {

[[nodiscard]] std::vector<double> observed_cells(TableView table, std::size_t column);

/// The mean and standard deviation of some numbers, each held to within the width of the middle 98%
/// beyond that middle, so that a few wild ones sway neither.
struct RobustSpread {
  explicit RobustSpread(std::vector<double> values);

  double centre = 0;
  double unit = 0;  ///< Zero if they are all the same, or there are none.
};

}  // namespace kinfill
