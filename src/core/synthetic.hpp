#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/table.hpp"

namespace kinfill {

/// An endless table that looks measured: rows fall in clusters, columns mix a few hidden factors
/// and have their own offsets, scales and gap rates.
///
/// A row depends only on the seed and its number, so any rank can make any block.
class SyntheticTable {
 public:
  /// On average a fraction `gap_rate` of the cells are gaps.
  SyntheticTable(std::size_t columns, double gap_rate, std::uint64_t seed);

  void make(RowNumber first_row, TableSpan block) const;

 private:
  struct Column {
    double offset;
    double scale;
    double gap_rate;
  };

  std::uint64_t seed_;
  std::size_t factors_;
  std::vector<Column> columns_;
  std::vector<double> centres_;   ///< [cluster][factor]
  std::vector<double> loadings_;  ///< [column][factor]
};

}  // namespace kinfill
