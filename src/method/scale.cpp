#include "method/scale.hpp"

#include <algorithm>
#include <array>

#include "table/means.hpp"
#include "table/order_statistics.hpp"

namespace kinfill {

std::vector<double> scale_factors(TableView train, Scale scale, const Peers& peers) {
  if (scale == Scale::none) return {};
  const std::vector<double> ranges = column_ranges(train, peers);
  std::vector<double> units = ranges;
  if (scale == Scale::standard) {
    units = column_deviations(train, column_means(train, peers), ranges, peers);
  } else if (scale == Scale::robust) {
    const Table quartiles = column_quantiles(train, std::array{0.25, 0.75}, peers);
    for (std::size_t j = 0; j < units.size(); ++j) {
      units[j] = quartiles.view()[1][j] - quartiles.view()[0][j];
    }
  }

  // Within these, no factor and no scaled training cell makes a bound overflow.
  constexpr double kLeastUnitOfScale = 1 / kMaxMagnitude;
  constexpr double kLeastShareOfRange = 1e-140;
  std::vector<double> factors;
  for (std::size_t j = 0; j < units.size(); ++j) {
    const double unit = units[j] > 0 ? units[j] : 1;  // A column with no spread stays as it is.
    factors.push_back(1 / std::max({unit, kLeastUnitOfScale, kLeastShareOfRange * ranges[j]}));
  }
  return factors;
}

}  // namespace kinfill
