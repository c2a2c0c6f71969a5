#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/table.hpp"

namespace kinfill {

/// A rough description of one column of a sample.
struct Spread {
  double mean = 0;
  /// The mean absolute deviation, which outliers sway less than variance, times the column's
  /// factor.
  double deviation = 0;
  double observed = 0;  ///< The fraction of cells that are not gaps.

  /// The column's expected share of a sum of squared differences, up to a constant.
  [[nodiscard]] double weight() const { return deviation * deviation * observed; }
};

[[nodiscard]] std::vector<Spread> measure_spreads(TableView sample,
                                                  std::span<const double> factors);

}  // namespace kinfill
