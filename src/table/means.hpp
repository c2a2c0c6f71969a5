#pragma once

#include <functional>
#include <span>
#include <vector>

#include "table/exact_sum.hpp"
#include "table/table.hpp"

namespace kinfill {

/// Adds in the sums of the rows that are held elsewhere.
using CombineSums = std::function<void(std::span<ExactSum>)>;

/// The correctly rounded mean of each column's observed cells; NaN for a column with none.
///
/// `combine` is called a number of times that depends only on the width, so it may be collective.
[[nodiscard]] std::vector<double> column_means(TableView table, const CombineSums& combine = {});

}  // namespace kinfill
