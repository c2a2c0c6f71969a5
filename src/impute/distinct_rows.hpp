#pragma once

#include <utility>
#include <vector>

#include "core/gap_mask.hpp"
#include "core/table.hpp"

namespace kinfill {

/// The rows of a block that have gaps, with only one of any that are identical.
class DistinctRows {
 public:
  /// What it takes for each row of the block, at most: its number, its count and its original,
  /// and either its slots in a hash or its entry as a copy.
  static constexpr std::size_t kBytesPerRow = 5 * sizeof(LocalRow);

  DistinctRows(TableView block, const GapMask& gaps, bool keeps_copies);

  /// Once `rows` have been filled, fills their copies.
  void copy_fills(TableSpan block) const;

  std::vector<LocalRow> rows;    ///< Ascending.
  std::vector<LocalRow> copies;  ///< How many rows each stands for, itself included.

 private:
  std::vector<std::pair<LocalRow, LocalRow>> repeats_;  ///< A copy, and its original.
};

}  // namespace kinfill
