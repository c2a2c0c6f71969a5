#pragma once

#include <span>
#include <vector>

#include "learn/forecast.hpp"
#include "learn/width.hpp"
#include "series/blend.hpp"

namespace kinfill::series {

/// How far one column's fills miss, once its series has had its say.
struct Uncertainty {
  /// Mean squares, in scores.
  struct Errors {
    double of_fill = 1;
    double of_row = 1;  ///< Of the learned method alone.
  };

  /// Turns the learned method's forecast into one for `fill`, which was made by `blend`.
  void revise(learn::Forecast& forecast, const learn::Margin& margin, const Estimate& estimate,
              double by_row, const Blend& blend, double fill) const;

  ByKind<Errors> errors{};
  learn::Width width{};
};

/// For each column. `outcomes` are in order of columns, and `fills` are theirs.
[[nodiscard]] std::vector<Uncertainty> measure_uncertainty(std::span<const Outcome> outcomes,
                                                           std::span<const double> fills,
                                                           const learn::Encoding& encoding);

}  // namespace kinfill::series
