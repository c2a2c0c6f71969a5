#pragma once

#include "tune/evaluate.hpp"
#include "tune/workbench.hpp"

namespace kinfill::tune {

/// Collective. Finds the best of the settings that are free, and scores the winner,
/// its curve and the defaults.
void tune(Workbench& bench, const Scorer& scorer, const Options& given, TunedOptions free,
          Evaluation& result);

}  // namespace kinfill::tune
