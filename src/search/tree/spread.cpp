#include "search/tree/spread.hpp"

#include <algorithm>

namespace kinfill {

std::vector<Spread> measure_spreads(TableView sample, std::span<const double> factors) {
  std::vector<double> means(sample.columns);
  std::vector<double> counts(sample.columns);
  for (std::size_t i = 0; i < sample.rows; ++i) {
    const auto row = sample[i];
    for (std::size_t j = 0; j < row.size(); ++j) {
      means[j] += is_gap(row[j]) ? 0 : row[j];
      counts[j] += is_gap(row[j]) ? 0.0 : 1.0;
    }
  }
  for (std::size_t j = 0; j < means.size(); ++j) means[j] /= std::max(1.0, counts[j]);

  std::vector<double> deviations(sample.columns);
  for (std::size_t i = 0; i < sample.rows; ++i) {
    const auto row = sample[i];
    for (std::size_t j = 0; j < row.size(); ++j) {
      const double deviation = std::abs(row[j] - means[j]);
      deviations[j] += deviation > 0 ? deviation : 0;
    }
  }

  std::vector<Spread> spreads(sample.columns);
  const double rows = std::max(1.0, static_cast<double>(sample.rows));
  for (std::size_t j = 0; j < spreads.size(); ++j) {
    spreads[j] = {means[j], deviations[j] / std::max(1.0, counts[j]) * factors[j],
                  counts[j] / rows};
  }
  return spreads;
}

}  // namespace kinfill
