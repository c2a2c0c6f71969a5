#pragma once

#include "evaluate/evaluate.hpp"
#include "evaluate/workbench.hpp"

namespace kinfill::evaluate {

/// Collective. Finds the best of the settings that are free, and scores the winner,
/// its curve and the defaults.
void tune(Workbench& bench, const Judge& judge, const Options& given, pipeline::Free free,
          Evaluation& result);

}  // namespace kinfill::evaluate
