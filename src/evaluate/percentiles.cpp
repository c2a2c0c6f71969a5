#include "evaluate/percentiles.hpp"

#include <algorithm>
#include <tuple>

namespace kinfill::evaluate {

Percentiles::Percentiles(std::span<const Hidden> cells, std::size_t columns) {
  constexpr std::size_t kSteps = 32;
  std::vector<Hidden> sorted(cells.begin(), cells.end());
  std::ranges::sort(sorted, {},
                    [](const Hidden& cell) { return std::tie(cell.column, cell.truth); });
  for (std::size_t j = 0; j < columns; ++j) {
    starts_.push_back(knots_.size());
    const auto own = std::ranges::equal_range(sorted, j, {}, &Hidden::column);
    for (std::size_t step = 0; step <= kSteps && !own.empty(); ++step) {
      const double value = own.begin()[(std::ssize(own) - 1) * step / kSteps].truth;
      if (step > 0 && value == knots_.back().value) continue;
      // Equal values stand at their middle.
      const auto equals = std::ranges::equal_range(own, value, {}, &Hidden::truth);
      const auto twice = (equals.begin() - own.begin()) + (equals.end() - own.begin());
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

}  // namespace kinfill::evaluate
