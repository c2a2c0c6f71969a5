#include "method/metric.hpp"

#include <algorithm>
#include <cmath>

#include "kinfill/options.hpp"

namespace kinfill {

Metric::Metric(std::span<const Role> roles, std::span<const double> factors, double min_shared)
    : group_column_(kinfill::group_column(roles)), min_shared_(min_shared) {
  const std::size_t columns = roles.size();
  const bool is_plain = factors.empty() && std::ranges::all_of(roles, is_number);
  const std::size_t keyed = is_plain ? 0 : columns;
  auto storage = std::make_shared<std::vector<double>>(columns + 2 * keyed, 1.0);
  const std::span own = std::span(*storage).first(columns);
  const std::span for_keys = std::span(*storage).subspan(columns, keyed);
  const std::span caps = std::span(*storage).last(keyed);
  for (std::size_t j = 0; j < keyed; ++j) {
    if (roles[j] == Role::group) own[j] = 0;
    if (is_number(roles[j]) && !factors.empty()) own[j] = factors[j];
    const bool category = roles[j] == Role::category;
    for_keys[j] = category ? 0x1p60 : own[j];
    // Only a query far outside a scaled column's training range meets the second cap.
    caps[j] = category ? 1 : 4 * kMaxMagnitude * kMaxMagnitude;
  }
  storage_ = std::move(storage);
  factors_ = own;
  key_factors_ = for_keys;
  caps_ = caps;
}

std::size_t Metric::least_shared(std::size_t observed) const {
  if (min_shared_ == 0) return 1 + uncounted();
  const auto counted = static_cast<double>(observed - uncounted());
  double least = std::ceil(min_shared_ * counted);
  if ((least - 1) / counted >= min_shared_) --least;  // 7 of 100 is 0.07, though 0.07 * 100 > 7.
  return static_cast<std::size_t>(std::max(1.0, least)) + uncounted();
}

}  // namespace kinfill
