#pragma once

#include <cstddef>
#include <vector>

#include "core/table.hpp"

namespace kinfill {

/// The slopes of one column against all the others, as scikit-learn's BayesianRidge finds them with
/// its defaults. The target's own is zero. `scatter` has the sums of products of some `rows`, less
/// their means.
[[nodiscard]] std::vector<double> fit_bayesian_ridge(TableView scatter, double rows,
                                                     std::size_t target);

}  // namespace kinfill
