#pragma once

#include <span>

#include "tune/score.hpp"
#include "tune/task.hpp"

namespace kinfill::tune {

// These are collective on the ranks of `index`, and are about this rank's hidden cells.

/// What the predictor of `options` says of them, when it has not seen their rows.
[[nodiscard]] std::vector<double> predict_by_folds(const DonorIndex& index, const Task& task,
                                                   const Scorer& scorer, const Options& options);

/// What each of `baselines` gives them, a row for each, from statistics that have not seen them.
/// The index must not have been built.
[[nodiscard]] Table fill_by_baselines(const DonorIndex& index, const Task& task,
                                      const Scorer& scorer, std::span<const Options> baselines);

}  // namespace kinfill::tune
