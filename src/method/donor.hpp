#pragma once

#include <limits>

#include "table/table.hpp"

namespace kinfill {

/// A donor's place in the order of merit: the lower key first, then the lower row.
///
/// The order is total, so the k best are the same however candidates are split or merged.
struct Standing {
  double key = kInfinity;
  RowNumber row = std::numeric_limits<RowNumber>::max();

  [[nodiscard]] friend bool operator<(const Standing& a, const Standing& b) {
    return a.key != b.key ? a.key < b.key : a.row < b.row;
  }
  bool operator==(const Standing&) const = default;
};

/// A training row as a candidate for one gap.
struct Donor : Standing {
  double value = kGap;  ///< The row's cell in the gap's column.
};

}  // namespace kinfill
