#include "cuda/coding.hpp"

#include <algorithm>
#include <array>

#include "cuda/kernels/layout.hpp"
#include "kinfill/options.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::cuda {

CodingChoice::CodingChoice(TableView sample, const Metric& metric) {
  const Table quantiles = column_quantiles(sample, std::array{0.5, 0.05, 0.95, 0.0, 1.0}, {});
  const TableView at = quantiles.view();
  const auto widest = [&](std::size_t low, std::size_t high) {
    double width = 0;
    for (std::size_t j = 0; j < at.columns; ++j) {
      width = std::max(width, (at[high][j] - at[low][j]) * metric.factors()[j]);  // Skips NaN.
    }
    return width;
  };
  const double bulk = widest(1, 2) > 0 ? widest(1, 2) : widest(3, 4);
  // Below this scale, two codes could lie further apart than Metric lets a column count.
  constexpr double kLeastScale = Coding::kLargest / kMaxMagnitude;
  scale = std::clamp(Coding::kLargest / 8 / (bulk > 0 ? bulk : 1), kLeastScale, 1 / kLeastUnit);

  centres.assign(at[0].begin(), at[0].end());
  std::ranges::replace_if(centres, is_gap, 0);
  if (metric.group_column()) centres[*metric.group_column()] = kGap;
}

}  // namespace kinfill::cuda
