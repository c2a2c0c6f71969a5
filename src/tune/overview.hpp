#pragma once

#include "impute/fitted_imputer.hpp"
#include "tune/gap_map.hpp"
#include "tune/task.hpp"

namespace kinfill::tune {

/// Some of the input's rows, before and after the chosen settings fill them.
struct FilledSample {
  Sample before;
  Table after{};
};

/// What one pass over the input gives, and a report shows of the table itself. Unless the task
/// wants an overview, only `rows_with_gaps.before` is made.
struct TableOverview {
  /// Collective on the ranks of `index`, which must not have been built yet.
  TableOverview(DonorIndex& index, const Task& task);

  /// Collective on the same. Fills the samples.
  void fill_with(const FittedImputer& imputer, const Collectives& comm, const Task& task);

  GapMap map;
  FilledSample any_rows;
  FilledSample rows_with_gaps;
  Table mean_filled;  ///< `any_rows`, filled with means.
};

}  // namespace kinfill::tune
