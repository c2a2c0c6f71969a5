#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "draw/conditional.hpp"
#include "draw/ensemble.hpp"
#include "draw/noise.hpp"

namespace kinfill::draw {

/// Makes one of an ensemble's draws, a row at a time. One thread at a time may use it.
class Sampler {
 public:
  Sampler(const learn::Model& model, const learn::Kernels& kernels, const Ensemble& ensemble,
          std::size_t draw)
      : encoding_(model.encoding), kernels_(kernels), ensemble_(ensemble), draw_(draw) {}

  /// Fills the gaps that have forecasts, in a row that is in the model's order of columns. Numbers
  /// are not yet rounded.
  void fill(std::span<double> row, RowNumber number, const learn::RowForecast& forecast);

 private:
  using Gaps = std::span<const learn::Forecast>;
  using Option = learn::Forecast::Option;
  /// A gap, and the place of its first input in `conditional_`.
  struct Turn {
    const learn::Forecast* gap;
    std::size_t place;
  };
  struct Arrival {
    std::uint32_t donor;
    double time;
  };

  /// Lines the gaps up: categories, then numbers that take a donor's value, then the rest. Returns
  /// how many come before those.
  std::size_t take(std::span<const double> row, Gaps gaps);
  // These draw gaps given those before them, and pass the values on to those after.
  [[nodiscard]] double draw_level(Turn turn, Noise& noise);
  [[nodiscard]] double draw_from_heap(Turn turn, Noise& noise);
  void draw_numbers(std::span<double> row, std::span<const Turn> turns, Noise& noise);
  /// One of `options_`.
  [[nodiscard]] const Option& pick(const learn::Forecast& gap, Noise& noise);

  /// For a model with no mixtures.
  void draw_by_donors(std::span<double> row, Gaps gaps, Noise& noise);

  /// From a draw of the base distribution.
  [[nodiscard]] double value_for(const learn::Forecast& gap, double base_score) const;
  [[nodiscard]] double value_of(const learn::Forecast& gap, const Option& donor) const;

  const learn::Encoding& encoding_;
  learn::Kernels kernels_;
  const Ensemble& ensemble_;
  std::size_t draw_;
  std::vector<Turn> turns_;
  std::vector<Conditional::Input> inputs_;
  Conditional conditional_;
  /// By place: the moments before any gap was drawn or, for the last numbers, before any of those.
  std::vector<learn::Prediction::Scores> before_;
  // The rest only spares allocations.
  std::vector<float> encoded_;
  learn::Posterior posterior_;
  std::vector<Option> options_;
  std::vector<Arrival> arrivals_;
};

}  // namespace kinfill::draw
