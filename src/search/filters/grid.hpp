#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/table.hpp"
#include "search/tree/column_order.hpp"

namespace kinfill {

/// Evenly spaced values in every column, with one step for all, since all count alike in a sum.
struct LeafGrid {
  std::vector<double> origins;  ///< The value at code 0, by column.
  double step = 1;              ///< In units of distance: a column's own, times its factor.
};

/// A grid of `steps` steps that covers the bulk of some rows, and on which the sum of squared codes
/// for near neighbours stays under `largest_sum`. Any grid gives true bounds; this one, tight ones.
[[nodiscard]] LeafGrid fit_grid(TableView table, std::span<const LocalRow> rows,
                                const ColumnOrder& order, double steps, double largest_sum,
                                double least_step);

}  // namespace kinfill
