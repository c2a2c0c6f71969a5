#include "censoring/detection.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/select.hpp"
#include "stats/deviates.hpp"
#include "stats/elementary.hpp"

namespace kinfill::censoring {

Normal Detection::given_unseen(Normal prior) const {
  const double spread = std::sqrt(prior.variance + softness * softness);
  const double z = (limit - prior.mean) / spread;
  const double hazard = elementary::lower_tail(z).hazard;
  const double reach = prior.variance / spread;
  // Far out in the tail, rounding could leave no variance at all.
  const double shrinkage = std::clamp(hazard * (z + hazard), 0.0, 1 - 1e-6);
  return {prior.mean - reach * hazard, prior.variance - reach * reach * shrinkage};
}

double Detection::draw_unseen(Normal prior, Random& random) const {
  const double spread = std::sqrt(prior.variance + softness * softness);
  const double with_noise = deviates::normal_below((limit - prior.mean) / spread, random);
  const double deviation = std::sqrt(prior.variance);
  return prior.mean +
         deviation * (deviation * with_noise + softness * deviates::normal(random)) / spread;
}

// Under a soft limit it has no closed form.
double Detection::quantile_unseen(Normal prior, double fraction) const {
  std::array<double, 400> values{};
  Random random(0, 0);
  for (double& value : values) value = draw_unseen(prior, random);
  double* const wanted = &values[Range{0, values.size()}.at(fraction)];
  std::nth_element(values.data(), wanted, values.data() + values.size());
  return *wanted;
}

DetectionFit::DetectionFit(std::vector<double> seen) : lowest_(std::ranges::min(seen)) {
  // The lowest values say the most, so the groups grow from one value each.
  std::ranges::sort(seen);
  for (Range rest{0, seen.size()}; !rest.empty();) {
    const Range group = rest.take(1 + rest.begin / 12);
    seen_.push_back({{seen[group.at(0.5)], 0}, static_cast<double>(group.size()), true});
  }
}

/// Moves the limit by Newton's method, for which the log-likelihood is concave, and returns that.
double DetectionFit::best_limit(std::span<const Point> points, Detection& detection) {
  constexpr int kSteps = 4;
  for (int step = 0;; ++step) {
    double likelihood = 0;
    double slope = 0;
    double curvature = 1e-9;
    for (const auto& [value, count, is_seen] : points) {
      const double rate =
          (is_seen ? -1 : 1) / std::sqrt(value.variance + detection.softness * detection.softness);
      const double z = rate * (detection.limit - value.mean);
      const auto [log_mass, hazard] = elementary::lower_tail(z);
      likelihood += count * log_mass;
      slope += count * hazard * rate;
      curvature += count * hazard * (z + hazard) * rate * rate;
    }
    if (step == kSteps) return likelihood;
    const double longest = 2 * detection.softness;
    detection.limit += std::clamp(slope / curvature, -longest, longest);
  }
}

Detection DetectionFit::improve(Detection now, std::span<const Normal> unseen) const {
  constexpr std::size_t kMostUnseen = 160;
  constexpr double kLeastSoftness = 0.004;
  constexpr double kMostSoftness = 1.5;
  if (unseen.empty()) return hardest();
  std::vector<Point> points = seen_;
  const std::size_t taken = std::min(unseen.size(), kMostUnseen);
  for (std::size_t i = 0; i < taken; ++i) {
    points.push_back({unseen[sample_place(i, taken, unseen.size())],
                      static_cast<double>(unseen.size()) / static_cast<double>(taken), false});
  }
  Detection best = now;
  double highest = -kInfinity;
  for (const double factor : {1.0, 0.7, 1.2}) {
    Detection tried{now.limit, std::clamp(factor * now.softness, kLeastSoftness, kMostSoftness)};
    const double likelihood = best_limit(points, tried);
    if (likelihood <= highest) continue;
    highest = likelihood;
    best = tried;
  }
  return best;
}

}  // namespace kinfill::censoring
