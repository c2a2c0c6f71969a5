#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learn/blend.hpp"
#include "learn/calibration.hpp"
#include "learn/encoding.hpp"
#include "learn/errors.hpp"
#include "learn/metrics.hpp"
#include "learn/mixture.hpp"
#include "learn/pool_plan.hpp"
#include "method/predictor.hpp"

namespace kinfill::learn {

/// All that the learned method learns from a training table. Every rank has the same one.
struct Model {
  static constexpr std::size_t kMostColumns = 65536;

  /// Throws std::out_of_range for anything that `save` would not have written. The encoding's codes
  /// are still to be found.
  [[nodiscard]] static Model load(std::span<const Role> roles, MessageReader& reader);
  void save(MessageWriter& writer) const;

  /// `donors` may be empty.
  [[nodiscard]] Forecast forecast(std::uint32_t column, const Prediction& prediction,
                                  std::vector<Forecast::Option> donors) const;

  Encoding encoding;
  PoolPlan pools;
  SharedPredictor linear;
  /// None for a wide table. The first guesses the training rows' own gaps.
  std::vector<Mixture> mixtures;
  Metrics metrics;
  std::vector<ByTwins<Blend>> blends{};
  std::vector<ColumnError> errors{};
  /// A model's file has this apart from the rest, and its first formats lack it.
  std::vector<ByTwins<Calibration>> calibration{};
};

}  // namespace kinfill::learn
