#pragma once

#include <span>

#include "kinfill/options.hpp"
#include "method/donor.hpp"
#include "method/metric.hpp"

namespace kinfill {

/// The donors of one gap, of which there is at least one, and what they give it.
class Ballot {
 public:
  /// Sorts the donors, since they are counted from the nearest to the farthest.
  Ballot(std::span<Donor> donors, Weights weights, const Metric& metric);

  [[nodiscard]] double fill(Role role, Aggregate aggregate) const;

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

/// `value` as a column with this role takes it. Halves round to even.
[[nodiscard]] inline double conform(double value, Role role) {
  return role == Role::rounded ? std::nearbyint(value) + 0.0 : value;
}

}  // namespace kinfill
