#pragma once

#include <span>

#include "tune/score.hpp"
#include "tune/task.hpp"

namespace kinfill::tune {

/// Collective on `comm`. What each of `baselines` gives this rank's hidden cells, a row for each,
/// from statistics that have not seen them. `slice` is the training table from `first_row` on.
[[nodiscard]] Table fill_by_baselines(const Collectives& comm, TableView slice, RowNumber first_row,
                                      const Task& task, const Scorer& scorer,
                                      std::span<const Options> baselines);

}  // namespace kinfill::tune
