#pragma once

#include <cstdint>
#include <vector>

#include "core/table.hpp"

namespace kinfill::series {

/// A run of one column's cells that was hidden and filled, with the rows around it.
struct Outage {
  struct Point {
    double time;
    double truth;
    double fill = kGap;  ///< NaN outside the run, as is the next.
    double line = kGap;
  };

  std::uint32_t column;
  std::vector<Point> points;
};

}  // namespace kinfill::series
