#pragma once

#include "learn/forecast.hpp"

namespace kinfill::draw {

/// Readies a number's forecast for draws. If it is to take a donor's value, this weighs the donors
/// so that their scores have its mean and spread, as evenly as that allows. Where they are too far
/// off for that, it is left to its base distribution.
void tilt_donors(learn::Forecast& forecast);

}  // namespace kinfill::draw
