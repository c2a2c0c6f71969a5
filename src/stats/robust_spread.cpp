#include "stats/robust_spread.hpp"

#include <algorithm>
#include <cmath>

namespace kinfill {

std::vector<double> observed_cells(TableView table, std::size_t column) {
  std::vector<double> cells;
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (!is_gap(table[row][column])) cells.push_back(table[row][column]);
  }
  return cells;
}

RobustSpread::RobustSpread(std::vector<double> values) {
  if (values.empty()) return;
  std::vector<double> ordered = values;
  const auto at = [&](std::size_t place) {
    std::nth_element(ordered.data(), &ordered[place], ordered.data() + ordered.size());
    return ordered[place] + 0.0;
  };
  double low = at(values.size() / 100);
  double high = at(values.size() - 1 - values.size() / 100);
  if (low == high) {
    low = at(0);
    high = at(values.size() - 1);
  }
  centre = low;
  const double width = high - low;
  if (width == 0) return;
  // In widths, where no square overflows.
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (double& value : values)
    mean += (value = std::clamp((value - low) / width, -1.0, 2.0)) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  centre += mean * width;
  unit = std::sqrt(variance) * width;
}

}  // namespace kinfill
