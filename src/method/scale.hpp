#pragma once

#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"
#include "kinfill/options.hpp"

namespace kinfill {

/// How widely each column's observed cells are spread; NaN for a column with none.
struct Spreads {
  std::vector<double> ranges;
  /// By the scale's own measure: the standard deviation, the range or the interquartile range.
  std::vector<double> units;
  /// Some column lies so far from zero that measuring it from its own centre changed its unit.
  bool recentred = false;

  /// What each column's differences are multiplied by.
  [[nodiscard]] std::vector<double> factors() const;
};

/// Collective on `comm`. Empty for Scale::none.
[[nodiscard]] Spreads measure_spreads(TableView train, Scale scale, const Collectives& comm);

}  // namespace kinfill
