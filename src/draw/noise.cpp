#include "draw/noise.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "stats/deviates.hpp"
#include "stats/elementary.hpp"

namespace kinfill::draw {

double Noise::normal(std::uint64_t stream, const learn::Forecast::Persistence& persist) {
  double sum = 0;
  double rest = 1;
  for (std::size_t level = 0; level < persist.size(); ++level) {
    if (persist[level] == 0) continue;
    // A line between independent deviates at evenly spaced times, scaled to a variance of 1.
    const double place = time_ / learn::Forecast::kSpans[level];
    const double before = std::floor(place);
    const double along = place - before;
    const std::uint64_t line = Random(Random(~seed_, group_).next(), 8 * stream + level).next();
    const auto deviate_at = [&](double knot) {
      Random random(line, std::bit_cast<std::uint64_t>(knot + 0.0));
      return deviates::normal(random);
    };
    sum += ((1 - along) * deviate_at(before) + along * deviate_at(before + 1)) *
           std::sqrt(persist[level] / (1 - 2 * along * (1 - along)));
    rest -= persist[level];
  }
  return sum + std::sqrt(std::max(rest, 0.0)) * deviates::normal(own_);
}

double Noise::uniform(std::uint64_t stream, const learn::Forecast::Persistence& persist) {
  if (persist == learn::Forecast::Persistence{}) return own_.uniform();
  return elementary::exp(elementary::lower_tail(normal(stream, persist)).log_mass);
}

double Noise::weight_of(std::uint32_t donor) const {
  // Quantiles of the exponential distribution, since a logarithm for each donor would be slow.
  static const auto kWeights = [] {
    std::array<double, 256> weights{};
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] = -elementary::log((static_cast<double>(i) + 0.5) / weights.size());
    return weights;
  }();
  if (donor == learn::Forecast::Option::kNoDonor) return 1;
  return kWeights[Random(~seed_, ~std::uint64_t{donor}).next() % kWeights.size()];
}

double Noise::arrival_of(std::uint32_t donor) {
  return deviates::exponential(own_) / weight_of(donor);
}

}  // namespace kinfill::draw
