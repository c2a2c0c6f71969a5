#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "learn/warp.hpp"

namespace kinfill::draw {

/// The values in a sample of one column, which show what a draw may be.
class SeenValues {
 public:
  SeenValues() = default;
  explicit SeenValues(std::vector<double> cells) : sorted_(std::move(cells)) {
    for (double& cell : sorted_) cell += 0.0;  // Both zeros become one.
    std::ranges::sort(sorted_);
    std::size_t steps = 0;
    for (std::size_t i = 1; i < sorted_.size(); ++i) steps += sorted_[i] != sorted_[i - 1] ? 1 : 0;
    has_few_ = steps < 64 && 4 * steps < sorted_.size();
  }

  /// The nearest that was seen. Unless there are only a few, it must be no more than `furthest`
  /// away, in scores, or the value stays as it is.
  [[nodiscard]] double snapped(double value, const learn::Warp& warp, double furthest) const {
    if (sorted_.empty() || value < sorted_.front() || value > sorted_.back()) return value;
    const double nearest = nearest_to(value);
    return has_few_ || std::abs(warp.score(nearest) - warp.score(value)) <= furthest ? nearest
                                                                                     : value;
  }

  /// A donor's value, to its last digit if the sample has it.
  [[nodiscard]] double exact(float score, const learn::Warp& warp) const {
    const double value = warp.value(score);
    const double nearest = sorted_.empty() ? value : nearest_to(value);
    return std::abs(warp.score(nearest) - score) < 1e-5 ? nearest : value;
  }

 private:
  [[nodiscard]] double nearest_to(double value) const {
    const auto above = std::min(std::ranges::lower_bound(sorted_, value), sorted_.end() - 1);
    const auto below = above == sorted_.begin() ? above : above - 1;
    return value - *below < *above - value ? *below : *above;
  }

  std::vector<double> sorted_;
  bool has_few_ = false;
};

}  // namespace kinfill::draw
