#include "censoring/skew.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "stats/elementary.hpp"

namespace kinfill::censoring {
namespace {

/// The z that has this share of a standard normal distribution below it, by Newton's method.
double normal_quantile(double share) {
  double z = 0;
  for (int step = 0; step < 12; ++step) {
    const auto [log_mass, hazard] = elementary::lower_tail(z);
    z -= (log_mass - elementary::log(share)) / hazard;
  }
  return z;
}

}  // namespace

Skew Skew::fit(std::span<const double> seen, double cells, Detection detection) {
  constexpr std::size_t kPoints = 64;
  // From the top down, each value also stands for those like it that were not seen.
  std::vector<std::array<double, 2>> points;
  double above = 0;
  for (std::size_t i = seen.size(); i-- > 0;) {
    const double z = detection.softness > 0 ? (seen[i] - detection.limit) / detection.softness : 8;
    if (z < 0 && detection.softness > 0.1) break;
    const double count = z < 0 ? 1 : elementary::exp(-elementary::lower_tail(z).log_mass);
    const double share = (above + count / 2) / cells;
    above += count;
    if (share >= 0.98) break;
    if (share > 0.05 && i % (1 + seen.size() / kPoints) == 0)
      points.push_back({seen[i], -normal_quantile(share)});
  }

  Skew best;
  double closest = 0;
  for (int step = -14; step <= 14 && points.size() >= 8; ++step) {
    const Skew skew{0.05 * step};
    std::array<double, 5> sums{};
    for (const auto& [value, z] : points) {
      const double y = skew.remove(value);
      sums = {sums[0] + y, sums[1] + z, sums[2] + y * y, sums[3] + z * z, sums[4] + y * z};
    }
    const auto n = static_cast<double>(points.size());
    const double correlation =
        (sums[4] - sums[0] * sums[1] / n) /
        std::sqrt((sums[2] - sums[0] * sums[0] / n) * (sums[3] - sums[1] * sums[1] / n));
    if (!(correlation > closest)) continue;
    closest = correlation;
    best = skew;
  }
  // A few values say little of a shape.
  const auto count = static_cast<double>(seen.size());
  return {best.bend * count / (count + 60)};
}

}  // namespace kinfill::censoring
