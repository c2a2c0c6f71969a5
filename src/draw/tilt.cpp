#include "draw/tilt.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "stats/elementary.hpp"

namespace kinfill::draw {
namespace {

using Option = learn::Forecast::Option;

template <class Of>
double mean_over(std::span<const Option> donors, const Of& of) {
  double weight = 0;
  double sum = 0;
  for (const Option& donor : donors) {
    weight += donor.chance;
    sum += donor.chance * of(double{donor.value});
  }
  return sum / weight;
}

double deviation_of(std::span<const Option> donors, double mean) {
  return std::sqrt(
      mean_over(donors, [&](double score) { return (score - mean) * (score - mean); }));
}

/// Multiplies each chance by the exponential of a function of its score.
template <class Exponent>
void reweigh(std::span<Option> donors, const Exponent& exponent) {
  double last = 0;
  float factor = 1;
  for (Option& donor : donors) {
    if (const double own = exponent(donor.value); own != std::exchange(last, own))
      factor = static_cast<float>(elementary::exp(own));
    donor.chance *= factor;
  }
}

/// To this mean, and to `ratio` times their variance.
void tilt(std::span<Option> donors, double target, double ratio) {
  constexpr double kEvenRatio = 0.85;  // Above this, the spread is left as it is.
  constexpr double kLeastSpread = 1e-5;
  constexpr std::size_t kSteps = 5;
  // Distances are capped, so that a rare kind of value changes its share but keeps its own spread.
  const double spread = deviation_of(donors, mean_over(donors, std::identity()));
  if (spread > kLeastSpread && ratio < kEvenRatio) {
    reweigh(donors, [&, curvature = (1 - kEvenRatio / ratio) / 2](double score) {
      const double distance = std::min(std::abs(score - target) / spread, 2.0);
      return curvature * distance * distance;
    });
  }
  // By Newton's method, with short steps in case the target is out of reach.
  for (std::size_t step = 0; step < kSteps; ++step) {
    const double mean = mean_over(donors, std::identity());
    const double deviation = deviation_of(donors, mean);
    if (deviation < kLeastSpread || std::abs(target - mean) < 0.01 * deviation) break;
    const auto side = [&](double score) {
      return std::clamp((score - mean) / deviation, -1.0, 1.0);
    };
    const double effect =
        mean_over(donors, [&](double score) { return side(score) * (score - mean); });
    const double slope = std::clamp((target - mean) / effect, -1.5, 1.5);
    reweigh(donors, [&](double score) { return slope * side(score); });
  }
}

}  // namespace

void tilt_donors(learn::Forecast& forecast) {
  constexpr double kLeastRatio = 0.25;
  if (!forecast.heap) return;
  const std::span<Option> donors = forecast.options;
  if (forecast.heap->ratio < kLeastRatio ||
      std::ranges::count(donors, 0, &Option::chance) == std::ssize(donors))
    return forecast.heap.reset();
  tilt(donors, forecast.mean - forecast.heap->bias, forecast.heap->ratio);
}

// As if all three were normal: the donors' density is multiplied by the ratio of the other two.
void tilt_as(std::span<Option> donors, learn::Prediction::Scores before,
             learn::Prediction::Scores after) {
  constexpr double kLeastRatio = 0.1;  // Any less could take every chance to zero.
  const double mean = mean_over(donors, std::identity());
  const double variance =
      mean_over(donors, [&](double score) { return (score - mean) * (score - mean); });
  after.variance = std::min(after.variance, before.variance);
  const double ratio = 1 / (1 + variance / after.variance - variance / before.variance);
  const double pull = (after.mean - mean) / after.variance - (before.mean - mean) / before.variance;
  tilt(donors, mean + ratio * variance * pull, std::max(ratio, kLeastRatio));
}

}  // namespace kinfill::draw
