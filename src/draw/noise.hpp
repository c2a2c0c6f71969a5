#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "learn/forecast.hpp"

/// Multiple imputation by the learned method. docs/method.md says how a draw is made.
namespace kinfill::draw {

/// The chance in one draw of one row. It depends on nothing but the arguments here.
class Noise {
 public:
  /// `seed` is the draw's own. For a series, the row is at `time` in its `group`.
  Noise(std::uint64_t seed, RowNumber row, double time, std::uint64_t group)
      : seed_(seed), own_(seed, row), time_(time), group_(group) {}

  // Each call gives a new one. The parts that `persist` are shared with the rows that are near in
  // time, by calls with the same `stream`.
  [[nodiscard]] double normal(std::uint64_t stream, const learn::Forecast::Persistence& persist);
  [[nodiscard]] double uniform(std::uint64_t stream, const learn::Forecast::Persistence& persist);

  /// A donor's weight in a Bayesian bootstrap, which all rows of the draw share.
  [[nodiscard]] double weight_of(std::uint32_t donor) const;
  /// When it comes up, in a race that each wins in proportion to that weight.
  [[nodiscard]] double arrival_of(std::uint32_t donor);

 private:
  std::uint64_t seed_;
  Random own_;
  double time_;
  std::uint64_t group_;
};

}  // namespace kinfill::draw
