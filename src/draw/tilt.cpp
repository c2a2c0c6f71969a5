#include "draw/tilt.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "stats/elementary.hpp"

namespace kinfill::draw {
namespace {

using Option = learn::Forecast::Option;

learn::Prediction::Scores moments_of(std::span<const Option> donors) {
  double weight = 0;
  double sum = 0;
  double squares = 0;
  for (const Option& donor : donors) {
    weight += donor.chance;
    sum += double{donor.chance} * donor.value;
    squares += double{donor.chance} * donor.value * donor.value;
  }
  return {sum / weight, squares / weight - sum * sum / (weight * weight)};
}

/// Multiplies each chance by the exponential of a parabola in its distance from `centre`.
void reweigh(std::span<Option> donors, double centre, double slope, double curvature) {
  constexpr double kLargestChange = 4;  // So that no chance overflows or vanishes in a few steps.
  double factor = 0;
  for (std::size_t i = 0; i < donors.size(); ++i) {
    const double distance = donors[i].value - centre;
    if (i == 0 || donors[i].value != donors[i - 1].value)
      factor = elementary::exp(
          std::clamp((slope + curvature * distance) * distance, -kLargestChange, kLargestChange));
    donors[i].chance *= static_cast<float>(factor);
  }
}

}  // namespace

void tilt_donors(learn::Forecast& forecast) {
  constexpr double kLeastRatio = 0.25;
  constexpr double kEvenRatio = 0.85;  // Above this, the spread is left as it is.
  constexpr double kLeastVariance = 1e-9;
  constexpr std::size_t kSteps = 5;
  if (!forecast.heap) return;
  const auto [bias, ratio] = *forecast.heap;
  const std::span<Option> donors = forecast.options;
  if (ratio < kLeastRatio || std::ranges::count(donors, 0, &Option::chance) == std::ssize(donors))
    return forecast.heap.reset();

  const double target = forecast.mean - bias;
  if (const double variance = moments_of(donors).variance;
      variance > kLeastVariance && ratio < kEvenRatio)
    reweigh(donors, target, 0, (1 - kEvenRatio / ratio) / (2 * variance));
  // By Newton's method. A step is at most one deviation, in case the target is out of reach.
  for (std::size_t step = 0; step < kSteps; ++step) {
    const auto [mean, variance] = moments_of(donors);
    const double miss = (target - mean) / std::sqrt(variance);
    if (!(variance > kLeastVariance) || std::abs(miss) < 0.005) break;
    reweigh(donors, mean, std::clamp(miss, -1.0, 1.0) / std::sqrt(variance), 0);
  }
}

}  // namespace kinfill::draw
