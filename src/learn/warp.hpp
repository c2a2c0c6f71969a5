#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/wire.hpp"

namespace kinfill::learn {

/// A rising map from a column's values to *scores*, which have mean 0 and deviation 1, and lie
/// halfway between the standardised values and their normal scores. That tames skew and outliers,
/// yet keeps straight lines nearly straight.
///
/// It is linear between knots, and constant beyond the first and last.
class Warp {
 public:
  /// What a sample says of the column, in its own units unless noted.
  struct Summary {
    double mean = 0;
    double unit = 1;  ///< A standard deviation that outliers do not sway.
    /// The mean square of the step in score between repeated values; zero if none is repeated.
    double grain = 0;
    double collision = 1;  ///< The chance that two rows have the same value.
  };

  Warp() = default;
  /// `cells` is a sample with no gaps, and may be empty; the table has `rows_per_cell` times as
  /// many. The extremes are the whole column's.
  Warp(std::vector<double> cells, double rows_per_cell, double lowest, double highest,
       std::size_t most_knots);
  /// Throws std::out_of_range for anything that `save` would not have written.
  explicit Warp(MessageReader& reader);
  void save(MessageWriter& writer) const;

  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] bool varies() const { return values_.size() > 1; }
  /// The column's range, less any stray values that lie far beyond the rest.
  [[nodiscard]] double lowest() const { return values_.front(); }
  [[nodiscard]] double highest() const { return values_.back(); }

  [[nodiscard]] double score(double value) const { return interpolate(values_, scores_, value); }
  [[nodiscard]] double value(double score) const { return interpolate(scores_, values_, score); }
  /// Whether much of the column is a few values.
  [[nodiscard]] bool has_heaps() const { return summary_.grain > 0 && summary_.collision > 0.05; }
  /// Whether a score is nearer to the first knot than to the second, in a column with heaps.
  [[nodiscard]] bool is_nearest_lowest(double score) const {
    return has_heaps() && 2 * score < scores_[0] + scores_[1];
  }

 private:
  static double interpolate(std::span<const double> from, std::span<const double> to, double x) {
    if (x <= from.front()) return to.front();
    if (x >= from.back()) return to.back();
    std::size_t below = 0;  // A search without branches, which would be mispredicted.
    for (std::size_t left = from.size(); left > 1; left -= left / 2)
      below += from[below + left / 2] <= x ? left / 2 : 0;
    const double along = (x - from[below]) / (from[below + 1] - from[below]);
    return to[below] + along * (to[below + 1] - to[below]);
  }

  Summary summary_;
  std::vector<double> values_{0};
  std::vector<double> scores_{0};
};

}  // namespace kinfill::learn
