#include "draw/quantile_maps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/deviates.hpp"

namespace kinfill::draw {
namespace {

/// Equal bins over a column's scores, and a little beyond.
class Bins {
 public:
  Bins(const learn::Warp& warp, std::size_t count)
      : first_(warp.score(warp.lowest()) - 1),
        count_(static_cast<double>(count)),
        width_((warp.score(warp.highest()) + 1 - first_) / count_) {}

  /// Its bin's number, plus the fraction of the way through that.
  [[nodiscard]] double place_of(double score) const {
    return std::fmax(0, std::fmin((score - first_) / width_, count_ - 1e-9));
  }
  [[nodiscard]] double score_at(double place) const { return first_ + place * width_; }

 private:
  double first_;
  double count_;
  double width_;
};

/// One component, once it has been given a row.
class Component {
 public:
  Component(const learn::Mixture& mixture, const learn::Posterior& posterior, std::size_t number)
      : precision_(mixture.parts()[number / learn::kLanes].precision),
        part_(posterior.parts[number / learn::kLanes]),
        gaps_(posterior.gaps),
        lane_(number % learn::kLanes) {}

  /// For an observed input, given the others: how far it lies above its mean, and its deviation.
  [[nodiscard]] std::array<double, 2> as_if_hidden(std::size_t input) const {
    const auto precision = [&](std::size_t other) -> double {
      return precision_[learn::entry(input, other)][lane_];
    };
    double pull = 0;
    for (std::size_t i = 0; i < part_.offsets.size(); ++i)
      pull += precision(i) * part_.offsets[i][lane_];
    double own = precision(input);
    for (std::size_t a = 0; a < gaps_.size(); ++a) {
      double sum = part_.covariance[learn::entry(a, a)][lane_] * precision(gaps_[a]);
      for (std::size_t b = 0; b < a; ++b)
        sum += 2 * part_.covariance[learn::entry(a, b)][lane_] * precision(gaps_[b]);
      own -= precision(gaps_[a]) * sum;
    }
    constexpr double kLeastPrecision = 0.01;  // In case of rounding.
    own = std::max(own, kLeastPrecision);
    return {pull / own, 1 / std::sqrt(own)};
  }

 private:
  std::span<const learn::Lanes> precision_;
  const learn::Posterior::Part& part_;
  std::span<const std::uint32_t> gaps_;
  std::size_t lane_;
};

std::size_t pick_component(const learn::Posterior& posterior, double lot) {
  const std::size_t last = posterior.parts.size() * learn::kLanes - 1;
  std::size_t k = 0;
  while (k < last && (lot -= posterior.weight_of(k)) >= 0) ++k;
  return k;
}

}  // namespace

QuantileMaps::QuantileMaps(const learn::Encoding& encoding, const learn::Mixture& mixture,
                           Rows<const float> table, std::span<const std::uint32_t> rows,
                           const learn::Kernels& kernels, Random random)
    : knots_(encoding.columns() * kKnots) {
  // Both histograms start with a few values spread evenly, so an empty stretch maps to itself.
  constexpr double kEvenValues = 4;
  std::vector<double> counts(2 * knots_.size(), kEvenValues / kKnots);
  const TableSpan drawn{counts.data(), encoding.columns(), kKnots};
  const TableSpan seen{counts.data() + knots_.size(), encoding.columns(), kKnots};
  std::vector<std::pair<std::size_t, Bins>> columns;
  for (std::size_t j = 0; j < encoding.columns(); ++j) {
    if (encoding[j].warp.varies()) columns.emplace_back(j, Bins(encoding[j].warp, kKnots - 1));
  }

  learn::Posterior posterior;
  for (const std::uint32_t row : rows) {
    kernels.condition(mixture.parts(), table[row], posterior);
    const Component component(mixture, posterior, pick_component(posterior, random.uniform()));
    const double deviate = deviates::normal(random);
    for (const auto& [j, bins] : columns) {
      const double score = table[row][encoding[j].inputs.begin];
      if (is_gap(score)) continue;
      const auto [excess, deviation] = component.as_if_hidden(encoding[j].inputs.begin);
      seen[j][1 + static_cast<std::size_t>(bins.place_of(score))] += 1;
      // A deviate and its opposite add no noise to the mean.
      for (const double noise : {-deviate * deviation, deviate * deviation})
        drawn[j][1 + static_cast<std::size_t>(bins.place_of(score - excess + noise))] += 0.5;
    }
  }

  for (const auto& [j, bins] : columns) {
    for (const std::span<double> below : {drawn[j], seen[j]})
      std::partial_sum(below.begin(), below.end(), below.begin());
    std::size_t bin = 0;
    for (std::size_t knot = 0; knot < kKnots; ++knot) {
      while (bin + 2 < kKnots && seen[j][bin + 1] < drawn[j][knot]) ++bin;
      const double along = (drawn[j][knot] - seen[j][bin]) / (seen[j][bin + 1] - seen[j][bin]);
      knots_[j * kKnots + knot] =
          static_cast<float>(bins.score_at(static_cast<double>(bin) + along));
    }
  }
}

double QuantileMaps::operator()(std::size_t column, const learn::Warp& warp, double score) const {
  const double place = Bins(warp, kKnots - 1).place_of(score);
  const float* knots = &knots_[column * kKnots + static_cast<std::size_t>(place)];
  return knots[0] + (place - std::floor(place)) * (knots[1] - knots[0]);
}

}  // namespace kinfill::draw
