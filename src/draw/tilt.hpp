#pragma once

#include <span>

#include "learn/forecast.hpp"

namespace kinfill::draw {

/// Readies a number's forecast for draws. If it is to take a donor's value, this weighs the donors
/// so that their scores have its mean and spread. Where they are too far
/// off for that, it is left to its base distribution.
void tilt_donors(learn::Forecast& forecast);

/// Weighs such donors again, for news that has taken another distribution of the same score from
/// `before` to `after`.
void tilt_as(std::span<learn::Forecast::Option> donors, learn::Prediction::Scores before,
             learn::Prediction::Scores after);

}  // namespace kinfill::draw
