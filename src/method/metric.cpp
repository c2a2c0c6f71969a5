#include "method/metric.hpp"

#include <algorithm>
#include <cmath>

#include "kinfill/options.hpp"

namespace kinfill {

Metric::Metric(std::span<const Role> roles, std::span<const double> factors, double min_shared)
    : factors_(roles.size(), 1),
      group_column_(kinfill::group_column(roles)),
      min_shared_(min_shared) {
  if (factors.empty() && std::ranges::all_of(roles, is_number)) return;
  for (std::size_t j = 0; j < roles.size(); ++j) {
    if (roles[j] == Role::group) factors_[j] = 0;
    if (is_number(roles[j]) && !factors.empty()) factors_[j] = factors[j];
    const bool category = roles[j] == Role::category;
    key_factors_.push_back(category ? 0x1p60 : factors_[j]);
    // Only a query far outside a scaled column's training range meets the second cap.
    caps_.push_back(category ? 1 : 4 * kMaxMagnitude * kMaxMagnitude);
  }
}

std::size_t Metric::least_shared(std::size_t observed) const {
  if (min_shared_ == 0) return 1 + uncounted();
  const auto counted = static_cast<double>(observed - uncounted());
  double least = std::ceil(min_shared_ * counted);
  if ((least - 1) / counted >= min_shared_) --least;  // 7 of 100 is 0.07, though 0.07 * 100 > 7.
  return static_cast<std::size_t>(std::max(1.0, least)) + uncounted();
}

}  // namespace kinfill
