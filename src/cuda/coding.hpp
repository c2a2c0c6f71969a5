#pragma once

#include <vector>

#include "core/table.hpp"
#include "method/metric.hpp"

namespace kinfill::cuda {

/// The centres and the scale of a Coding. They affect speed alone.
struct CodingChoice {
  /// The filter's error grows with the square of a code, so columns are centred on their medians.
  /// One scale serves all, and puts the widest column's bulk well inside the clamp. Outliers are
  /// clamped, and sway neither choice.
  CodingChoice(TableView sample, const Metric& metric);

  std::vector<double> centres;
  double scale;
};

}  // namespace kinfill::cuda
