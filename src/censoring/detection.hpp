#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"

namespace kinfill::censoring {

struct Normal {
  double mean = 0;
  double variance = 1;
};

/// How a column's low values go missing: a value is seen if, with normal noise of deviation
/// `softness` added, it is above `limit`.
struct Detection {
  double limit = 0;
  double softness = 0;  ///< Zero for a hard limit.

  /// The mean and variance of a value from `prior`, given that it was not seen.
  [[nodiscard]] Normal given_unseen(Normal prior) const;
  /// A random one of those values.
  [[nodiscard]] double draw_unseen(Normal prior, Random& random) const;
  /// The one that this fraction of them are under, to about a hundredth.
  [[nodiscard]] double quantile_unseen(Normal prior, double fraction) const;
};

/// Estimates one column's Detection by maximum likelihood, a step at a time.
class DetectionFit {
 public:
  /// `seen` are the column's values, on a scale with a deviation near 1. There is at least one.
  explicit DetectionFit(std::vector<double> seen);

  /// A hard limit at the lowest value.
  [[nodiscard]] Detection hardest() const { return {lowest_, 0}; }
  /// A likelier one than `now`, given what the rest of its row says of each value that was not
  /// seen.
  [[nodiscard]] Detection improve(Detection now, std::span<const Normal> unseen) const;

 private:
  /// Stands for `count` cells.
  struct Point {
    Normal value;
    double count;
    bool is_seen;
  };

  [[nodiscard]] static double best_limit(std::span<const Point> points, Detection& detection);

  double lowest_;
  std::vector<Point> seen_;
};

}  // namespace kinfill::censoring
