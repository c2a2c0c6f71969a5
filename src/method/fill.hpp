#pragma once

#include <span>

#include "kinfill/options.hpp"
#include "method/donor.hpp"
#include "method/metric.hpp"

namespace kinfill {

/// The donors of one gap, of which there is at least one, and what they give it.
class WeightedDonors {
 public:
  /// Sorts the donors, since they are counted from the nearest to the farthest.
  WeightedDonors(std::span<Donor> donors, Weights weights, const Metric& metric);

  [[nodiscard]] double value(Role role, Aggregate aggregate) const;

  /// How much the donors disagree: their weighted standard deviation or, for a category, the share
  /// of the vote that lost.
  [[nodiscard]] double spread(Role role) const;

 private:
  [[nodiscard]] double weight_of(const Donor& donor) const;
  template <class Value>
  [[nodiscard]] double mean_of(const Value& value) const;
  [[nodiscard]] double median() const;
  [[nodiscard]] double winner() const;

  std::span<const Donor> donors_;
  Weights weights_;
  const Metric& metric_;
  double nearest_;
};

/// A gap's fill, from what it was lent and what the regression predicts, if that is not NaN.
/// Halves round to even.
[[nodiscard]] inline double finish_fill(double lent, double predicted, double regression_share,
                                        Role role) {
  const double value = regression_share == 0 || is_gap(predicted)
                           ? lent
                           : (1 - regression_share) * lent + regression_share * predicted;
  return role == Role::rounded ? std::nearbyint(value) + 0.0 : value;
}

}  // namespace kinfill
