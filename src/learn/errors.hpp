#pragma once

#include <cstdint>
#include <span>

#include "core/table.hpp"
#include "learn/encoding.hpp"

namespace kinfill::learn {

/// How well one column's hidden cells were filled. For numbers an error is the mean square, in the
/// column's variances. For a category it is the share of wrong fills.
struct ColumnError {
  std::uint64_t cells = 0;
  double of_fills = 0;
  double of_mean = 0;  ///< Or of the most frequent level.
};

/// The errors to expect on a table's real gaps. NaN where no column of the kind has both gaps and
/// hidden cells.
struct ExpectedError {
  /// Each column counts in proportion to its `gaps`, or equally if the table has none at all.
  ExpectedError(const Encoding& encoding, std::span<const ColumnError> errors,
                std::span<const std::uint64_t> gaps);

  /// For gaps that are unlike any cell that could be hidden.
  void withhold() {
    error = error_of_mean = error_of_interpolation = share_right = share_right_of_mode = kGap;
    is_withheld = true;
  }

  bool is_withheld = false;
  /// How many hidden cells the figures are worth (Kish's effective number). It is small if most
  /// gaps are in a column that has few.
  std::uint64_t cells = 0;
  double error;  ///< The root mean square, in each column's standard deviations.
  double error_of_mean;
  double error_of_interpolation = kGap;  ///< Known only for series.
  double share_right;                    ///< Of categories.
  double share_right_of_mode;
};

}  // namespace kinfill::learn
