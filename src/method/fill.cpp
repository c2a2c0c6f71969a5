#include "method/fill.hpp"

#include <algorithm>
#include <cmath>

namespace kinfill {

double fill_from(std::span<Donor> donors, Weights weights, std::size_t columns) {
  if (!std::is_sorted(donors.begin(), donors.end())) std::sort(donors.begin(), donors.end());
  const auto distance = [&](const Donor& donor) {
    return std::sqrt(static_cast<double>(columns) * donor.key);
  };
  const double nearest = distance(donors.front());
  const auto weight_of = [&](const Donor& donor) {
    if (weights == Weights::uniform) return 1.0;
    if (nearest == 0) return donor.key == 0 ? 1.0 : 0.0;
    return nearest / distance(donor);  // Unlike 1/d, this cannot overflow.
  };

  double sum = 0;
  double total_weight = 0;
  for (const Donor& donor : donors) {
    const double weight = weight_of(donor);
    sum += weight * donor.value;
    total_weight += weight;
  }
  return sum / total_weight;
}

}  // namespace kinfill
