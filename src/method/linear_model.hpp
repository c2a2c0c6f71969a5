#pragma once

#include <span>

#include "core/table.hpp"

namespace kinfill {

/// A normal distribution over some columns, from which a row's gaps follow as a linear function of
/// its other cells.
///
/// In every row here, column 0 is the constant 1. The others have about mean 0 and deviation 1.
class LinearModel {
 public:
  LinearModel() = default;
  /// Each column must have a value. It learns soonest if those with the fewest come last.
  explicit LinearModel(TableView sample);

  [[nodiscard]] static LinearModel with_precision(TableView precision);

  /// The inverse of the covariance, bordered by the constant's terms.
  [[nodiscard]] TableView precision() const { return precision_.view(); }

  /// Gives each gap its expected value.
  void complete(std::span<double> row) const;

 private:
  Table precision_;
};

}  // namespace kinfill
