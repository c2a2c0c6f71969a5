#include "tune/percentiles.hpp"

#include <algorithm>

namespace kinfill::tune {

Percentiles::Percentiles(std::span<const Hidden> cells, std::size_t columns) {
  constexpr std::size_t kSteps = 32;
  std::vector<std::vector<double>> by_column(columns);
  for (const Hidden& cell : cells) by_column[cell.column].push_back(cell.truth);
  for (std::vector<double>& own : by_column) {
    std::ranges::sort(own);
    starts_.push_back(knots_.size());
    for (std::size_t step = 0; step <= kSteps && !own.empty(); ++step) {
      const double value = own[(own.size() - 1) * step / kSteps];
      if (step > 0 && value == knots_.back().value) continue;
      // Equal values stand at their middle.
      const auto [first, past] = std::equal_range(own.begin(), own.end(), value);
      const auto twice = (first - own.begin()) + (past - own.begin());
      knots_.push_back({value, static_cast<double>(twice) / static_cast<double>(2 * own.size())});
    }
  }
  starts_.push_back(knots_.size());
}

double Percentiles::of(std::size_t column, double value) const {
  const std::span own(knots_.data() + starts_[column], knots_.data() + starts_[column + 1]);
  const auto above = std::ranges::upper_bound(own, value, {}, &Knot::value);
  if (above == own.begin()) return own.front().place;
  if (above == own.end()) return own.back().place;
  const Knot& below = above[-1];
  return below.place +
         (value - below.value) / (above->value - below.value) * (above->place - below.place);
}

}  // namespace kinfill::tune
