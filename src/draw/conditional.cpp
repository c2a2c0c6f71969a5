#include "draw/conditional.hpp"

#include <algorithm>
#include <cmath>

#include "stats/elementary.hpp"

namespace kinfill::draw {
namespace {

constexpr double kNegligibleWeight = 1e-5;
/// The floats' rounding could leave a variance at zero or below.
constexpr double kLeastVariance = 1e-7;

}  // namespace

void Conditional::take(std::span<const learn::Components> mixture,
                       const learn::Posterior& posterior, std::span<const Input> inputs) {
  inputs_ = inputs;
  places_.clear();
  for (const Input& each : inputs)
    places_.push_back(std::ranges::lower_bound(posterior.gaps, each.input) -
                      posterior.gaps.begin());
  const std::size_t size = inputs.size();
  components_.clear();
  for (std::size_t k = 0; k < mixture.size() * learn::kLanes; ++k) {
    if (!(posterior.weight_of(k) > kNegligibleWeight)) continue;
    const std::size_t first = components_.size() * (1 + size) * size;
    const Component& component =
        components_.emplace_back(Component{posterior.weight_of(k), 0, first});
    cells_.resize(std::max(cells_.size(), row_of(component, size)));
    for (std::size_t a = 0; a < size; ++a) {
      cells_[first + a] = posterior.mean_of(mixture, k, inputs[a].input);
      double* row = &cells_[row_of(component, a)];
      for (std::size_t b = a; b < size; ++b)
        row[b] = posterior.covariance_of(k, places_[a], places_[b]);
      row[a] = row[a] * (1 + 0x1p-16) - inputs[a].floor;
    }
  }
}

learn::Prediction::Scores Conditional::moments_of(std::size_t place) const {
  double mean = 0;
  for (const Component& each : components_) mean += each.weight * cells_[each.first + place];
  double variance = 0;
  for (const Component& each : components_) {
    const double offset = cells_[each.first + place] - mean;
    variance += each.weight *
                (offset * offset + std::max(cells_[row_of(each, place) + place], kLeastVariance));
  }
  return variance > 0 && std::isfinite(variance) ? learn::Prediction::Scores{mean, variance}
                                                 : learn::Prediction::Scores{0};
}

void Conditional::set(std::size_t place, double value) {
  const std::size_t size = inputs_.size();
  if (place + 1 == size) return;
  double least_misfit = kInfinity;
  for (Component& each : components_) {
    double* means = &cells_[each.first];
    const double* row = &cells_[row_of(each, place)];
    const double variance = std::max(row[place], kLeastVariance);
    const double surprise = value - means[place];
    for (std::size_t a = place + 1; a < size; ++a) {
      const double slope = row[a] / variance;
      means[a] += slope * surprise;
      double* other = &cells_[row_of(each, a)];
      for (std::size_t b = a; b < size; ++b) other[b] -= slope * row[b];
    }
    each.weight /= std::sqrt(variance + inputs_[place].floor);
    each.misfit = surprise * surprise / (2 * (variance + inputs_[place].floor));
    least_misfit = std::min(least_misfit, each.misfit);
  }
  std::erase_if(components_, [](const Component& each) { return !std::isfinite(each.misfit); });
  double total = 0;
  for (Component& each : components_)
    total += each.weight *= elementary::exp(least_misfit - each.misfit);
  for (Component& each : components_) each.weight /= total;
  std::erase_if(components_, [](const Component& each) { return each.weight < kNegligibleWeight; });
}

void Conditional::keep_one(double fraction, std::size_t place) {
  std::erase_if(components_,
                [&](const Component& each) { return is_gap(cells_[each.first + place]); });
  if (components_.empty()) return;
  std::ranges::sort(components_, {}, [&](const Component& each) {
    return std::pair(cells_[each.first + place], each.first);
  });
  auto kept = components_.begin();
  while (kept + 1 != components_.end() && (fraction -= kept->weight) >= 0) ++kept;
  components_ = {{1, 0, kept->first}};
}

}  // namespace kinfill::draw
