#include "learn/global_predictor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learn/record.hpp"

namespace kinfill::learn {
namespace {

constexpr double kFarthestScore = 1000;

/// The mean value of a normal score, by three-point Gauss-Hermite quadrature.
double mean_value(const Warp& warp, double mean, double variance) {
  const double reach = std::sqrt(3 * std::max(variance, 0.0));
  return (4 * warp.value(mean) + warp.value(mean - reach) + warp.value(mean + reach)) / 6;
}

}  // namespace

void GlobalPredictor::take(std::span<const double> row, bool with_mixtures) {
  linear_.assign(row.begin(), row.end());
  model_.linear->complete(linear_);
  consult(row, std::span(model_.mixtures).first(with_mixtures ? model_.mixtures.size() : 0), true);
}

void GlobalPredictor::consult(std::span<const double> row, std::span<const Mixture> mixtures,
                              bool wants_values) {
  constexpr float kNegligible = 4e-3F;
  is_mixed_ = !mixtures.empty();
  if (!is_mixed_) return;
  const Encoding& encoding = model_.encoding;
  inputs_.resize(encoding.inputs());
  encoding.encode(row, inputs_);
  expected_.assign(inputs_.size(), {});
  double total = 0;
  for (const Mixture& mixture : mixtures) {
    kernels_.condition(mixture.parts(), inputs_, posterior_);
    for (std::size_t k = 0; k < mixture.parts().size() * kLanes; ++k) {
      const double weight = posterior_.weight_of(k);
      if (!(weight > kNegligible)) continue;
      total += weight;
      std::size_t column = 0;
      for (std::size_t a = 0; a < posterior_.gaps.size(); ++a) {
        const std::size_t input = posterior_.gaps[a];
        const double mean = posterior_.mean_of(mixture.parts(), k, input);
        const double variance = posterior_.covariance_of(k, a, a);
        Expectation& sums = expected_[input];
        sums.mean += weight * mean;
        sums.square += weight * (mean * mean + variance);
        while (encoding[column].inputs.end <= input) ++column;
        const Warp& warp = encoding[column].warp;
        if (wants_values && warp.varies())
          sums.value += weight * (mean_value(warp, mean, variance) - warp.summary().mean);
      }
    }
  }
  if (total == 0) return;  // The arithmetic failed, which leaves the means.
  for (Expectation& sums : expected_)
    sums = {sums.mean / total, sums.square / total, sums.value / total};
}

double GlobalPredictor::chance_of(const Margin& margin, std::size_t i) const {
  if (!is_mixed_) return margin.shares[i];
  const double common = std::accumulate(margin.shares.begin(), margin.shares.end(), 0.0);
  if (i > 0) return common * expected_[margin.inputs.begin + i - 1].mean;
  double rest = 1;
  for (std::size_t input = margin.inputs.begin; input < margin.inputs.end; ++input)
    rest -= expected_[input].mean;
  return common * rest;
}

void GlobalPredictor::predict(std::size_t column, Prediction& prediction) const {
  const Margin& margin = model_.encoding[column];
  prediction.entries.clear();
  prediction = {.entries = std::move(prediction.entries)};
  if (!is_number(margin.role)) {
    for (std::size_t i = 0; i < margin.codes.size(); ++i) {
      const double chance = std::clamp(chance_of(margin, i), 0.0, 1.0);
      prediction.of_level(margin.codes[i]) = {margin.shares[i], chance, chance, chance, chance};
    }
    return;
  }
  const Warp& warp = margin.warp;
  const double mean = warp.summary().mean;
  const auto or_mean = [&](double value) {
    return is_gap(value) ? mean : std::clamp(value, warp.lowest(), warp.highest());
  };
  const double linear = or_mean(linear_[column]);
  const bool is_mixed = is_mixed_ && warp.varies();
  const double mixed = is_mixed ? or_mean(mean + expected_[margin.inputs.begin].value) : linear;
  prediction.of_level(0) = {mean, linear, mixed, linear, linear};
  if (!is_mixed) return;
  const Expectation& expected = expected_[margin.inputs.begin];
  const double variance = expected.square - expected.mean * expected.mean;
  // If the arithmetic failed, they know no more than the column does.
  const bool is_sound = variance > 0 && expected.square < kFarthestScore * kFarthestScore;
  prediction.of_mixtures =
      is_sound ? Prediction::Scores{expected.mean, variance} : Prediction::Scores{0};
}

void GlobalPredictor::write_record(std::span<const double> row, std::span<double> record) {
  constexpr double kUsualVariance = 0.5;
  const bool is_mixed = !model_.mixtures.empty();
  if (count_gaps(row) > 0)
    is_mixed ? consult(row, std::span(model_.mixtures).first(1), false) : take(row, false);

  const auto guess = [&](std::size_t column) {
    const Margin& margin = model_.encoding[column];
    if (!is_number(margin.role)) {
      std::size_t best = 0;
      for (std::size_t i = 1; i < margin.codes.size(); ++i)
        best = chance_of(margin, i) > chance_of(margin, best) ? i : best;
      return record::category(margin.codes[best], record::doubt_for(1 - chance_of(margin, best)));
    }
    if (!is_mixed) {
      const double score = is_gap(linear_[column]) ? 0 : margin.warp.score(linear_[column]);
      return record::number(score, record::doubt_for(kUsualVariance));
    }
    const Expectation& expected = expected_[margin.inputs.begin];
    return record::number(std::abs(expected.mean) < kFarthestScore ? expected.mean : 0,
                          record::doubt_for(expected.square - expected.mean * expected.mean));
  };
  for (std::size_t j = 0; j < row.size(); ++j) {
    const Margin& margin = model_.encoding[j];
    if (!margin.varies()) {
      record[j] = margin.role == Role::group ? row[j] : 0;
    } else if (is_gap(row[j])) {
      record[j] = guess(j);
    } else {
      record[j] = is_number(margin.role) ? record::number(margin.warp.score(row[j])) : row[j];
    }
  }
  const std::span<const std::uint32_t> anchors = model_.pools.anchors;
  for (std::size_t a = 0; a < anchors.size(); ++a)
    record[row.size() + a] = is_gap(row[anchors[a]]) ? kGap : 0;
}

}  // namespace kinfill::learn
