#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "learn/blend.hpp"
#include "learn/forecast.hpp"
#include "learn/width.hpp"

namespace kinfill::learn {

/// What one column's hidden cells have shown of how uncertain its fills are.
struct Calibration {
  /// `blend` is the fill's.
  [[nodiscard]] Forecast forecast(std::uint32_t column, const Prediction& prediction,
                                  const Blend& blend, const Margin& margin) const;

  // For a number.
  Blend centre{};  ///< The best blend of the sources' scores.
  Width width{};
  /// That blend's mean squared miss, over the base distribution's or its variance, if that is more.
  double error_ratio = 1;
  /// How much of the way to that blend a draw is moved. A small gain is not worth the blur.
  double pull = 0;
  Forecast::Heap heap{};
  /// For a category, the power that its blend's chances are raised to, in quarters.
  std::uint64_t quarters = 4;
};

/// Collective on `comm`, whose ranks have the other outcomes.
[[nodiscard]] std::vector<ByTwins<Calibration>> calibrate(std::span<const Outcome> own,
                                                          std::span<const ByTwins<Blend>> blends,
                                                          const Encoding& encoding,
                                                          const Collectives& comm);

}  // namespace kinfill::learn
