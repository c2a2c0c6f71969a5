#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "draw/ensemble.hpp"
#include "draw/noise.hpp"
#include "learn/global_predictor.hpp"
#include "method/cholesky.hpp"

namespace kinfill::draw {

/// Makes one of an ensemble's draws, a row at a time. One thread at a time may use it.
class Sampler {
 public:
  Sampler(const learn::Model& model, const learn::Kernels& kernels, const Ensemble& ensemble,
          std::size_t draw)
      : encoding_(model.encoding), ensemble_(ensemble), draw_(draw), global_(model, kernels) {}

  /// Fills the gaps that have forecasts, in a row that is in the model's order of columns. Numbers
  /// are not yet rounded.
  void fill(std::span<double> row, RowNumber number, const learn::RowForecast& forecast);

 private:
  using Gaps = std::span<const learn::Forecast>;
  struct Candidate {
    double mean;  ///< Of the gap that the components are sorted by.
    std::size_t component;
  };
  struct Arrival {
    std::uint32_t donor;
    double time;
  };

  void levels_by_donors(std::span<double> row, Gaps gaps, Noise& noise);
  void numbers_by_mixture(std::span<double> row, Gaps gaps, Noise& noise);
  [[nodiscard]] std::size_t pick_component(const learn::Forecast& gap, Noise& noise);
  /// The value of the donor whose rank is that of `score` in the mixture. `place` is as in
  /// `places_`.
  [[nodiscard]] double by_rank(const learn::Forecast& gap, std::size_t place, double score,
                               const Noise& noise);
  void by_donors_alone(std::span<double> row, Gaps gaps, Noise& noise);
  /// From a draw of the base distribution.
  [[nodiscard]] double value_for(const learn::Forecast& gap, double base_score) const;
  [[nodiscard]] double value_of(const learn::Forecast& gap,
                                const learn::Forecast::Option& donor) const;

  const learn::Encoding& encoding_;
  const Ensemble& ensemble_;
  std::size_t draw_;
  learn::GlobalPredictor global_;
  Cholesky covariance_;
  // The rest only spares allocations.
  std::vector<const learn::Forecast*> numbers_;
  std::vector<std::size_t> places_;  ///< Of their inputs, among the mixture's gaps.
  std::vector<double> deviates_;
  std::vector<double> factors_;
  std::vector<double> weights_;
  std::vector<Candidate> candidates_;
  std::vector<Arrival> arrivals_;
};

}  // namespace kinfill::draw
