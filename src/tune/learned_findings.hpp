#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "impute/learned/learned_filler.hpp"

namespace kinfill::tune {

/// What a learned model says of one column, in the terms of the table to be filled.
struct ColumnFindings {
  struct Informer {
    std::uint32_t column;
    double weight;  ///< Its share of the metric.
  };

  /// On the hidden cells. For numbers the root mean square in the column's own units, and for a
  /// category the share right. NaN if there were none.
  double figure = kGap;
  double figure_of_mean = kGap;
  learn::Blend blend{};
  /// The few others that count most in choosing its donors, the first most. None if the fills are
  /// no better than the mean, or all columns have one metric.
  std::vector<Informer> informers{};
};

[[nodiscard]] std::vector<ColumnFindings> findings_of(const Learned& learned);

}  // namespace kinfill::tune
