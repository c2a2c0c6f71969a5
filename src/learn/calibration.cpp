#include "learn/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/fixed_point.hpp"

namespace kinfill::learn {
namespace {

constexpr std::array<std::uint64_t, 6> kQuarters{3, 4, 5, 6, 8, 12};

BySource scores_of(const Prediction& prediction, const Warp& warp) {
  BySource scores = prediction.entries[0].values;
  for (double& value : scores) value = warp.score(value);
  scores[kMean] = 0;
  if (prediction.trusts_mixtures && !is_gap(prediction.of_mixtures.mean))
    scores[kMixture] = prediction.of_mixtures.mean;
  return scores;
}

Width::Terms terms_of(const Prediction& prediction, const BySource& scores, double centre,
                      const Warp& warp) {
  double disagreement = 0;
  for (const double score : std::span(scores).subspan(kLinear))
    disagreement += (score - centre) * (score - centre);
  const double variance = prediction.base().variance;
  return Width::terms(variance, {prediction.of_donors.variance, disagreement}, centre, warp);
}

std::vector<Forecast::Option> chances_of(const Prediction& prediction, const Blend& blend,
                                         std::uint64_t quarters) {
  std::vector<Forecast::Option> options;
  float total = 0;
  for (const auto& [level, values] : prediction.entries) {
    constexpr double kLeastChance = 1e-6;
    const double root = std::sqrt(std::sqrt(std::max(kLeastChance, blended(values, blend))));
    double power = 1;
    for (std::uint64_t i = 0; i < std::min(quarters, kQuarters.back()); ++i) power *= root;
    total +=
        options.emplace_back(Forecast::Option{static_cast<float>(level), static_cast<float>(power)})
            .chance;
  }
  for (Forecast::Option& option : options) option.chance /= total;
  return options;
}

/// Sets each category's power to the one with the best Brier score.
void choose_powers(std::span<const Outcome> own, std::span<const ByTwins<Blend>> blends,
                   const Encoding& encoding, const Collectives& comm,
                   std::span<ByTwins<Calibration>> calibrations) {
  using Sums = FixedPoint<32>;
  std::vector<ByTwins<std::array<std::uint64_t, kQuarters.size()>>> losses(blends.size());
  for (const auto& [column, half, truth, prediction] : own) {
    for (std::size_t i = 0; i < kQuarters.size() && !is_number(encoding[column].role); ++i) {
      const Forecast forecast{
          .options = chances_of(prediction, blends[column][prediction.has_twins], kQuarters[i])};
      double loss = -2 * forecast.chance_of(category_level(truth));
      for (const Forecast::Option& option : forecast.options) loss += option.chance * option.chance;
      losses[column][prediction.has_twins][i] += Sums::word(loss);
    }
  }
  comm.sum_each(std::span(losses));
  for (std::size_t j = 0; j < losses.size(); ++j) {
    for (const bool twins : {false, true}) {
      std::array<double, kQuarters.size()> costs{};
      for (std::size_t i = 0; i < costs.size(); ++i) {
        const double change = static_cast<double>(kQuarters[i]) - 4;
        costs[i] = Sums::value(losses[j][twins][i]) + 0.05 * change * change;
      }
      calibrations[j][twins].quarters = kQuarters[std::ranges::min_element(costs) - costs.begin()];
    }
  }
}

/// What a prior guess is worth.
constexpr double kPullInCells = 8;

struct NumberMiss {
  Miss of_centre;
  float of_base;
  float base_variance;
  float above_donors;  ///< Of the centre.
  float donors_variance;
};

NumberMiss miss_of(const Outcome& cell, const Blend& for_centre, const Warp& warp) {
  const BySource scores = scores_of(cell.prediction, warp);
  const double centre = blended(scores, for_centre);
  const double truth = warp.score(cell.truth);
  const Prediction::Scores base = cell.prediction.base();
  const Prediction::Scores donors = cell.prediction.of_donors;
  return {{cell.column, static_cast<float>(std::abs(truth - centre)),
           terms_of(cell.prediction, scores, centre, warp)},
          static_cast<float>(truth - base.mean),
          static_cast<float>(base.variance),
          static_cast<float>(is_gap(donors.mean) ? 0 : centre - donors.mean),
          static_cast<float>(donors.variance)};
}

/// Over some cells.
struct MissSquares {
  void add(const NumberMiss& miss) {
    ++cells;
    of_centre += miss.of_centre.size * miss.of_centre.size;
    of_base += miss.of_base * miss.of_base;
    base_variance += miss.base_variance;
    above_donors += miss.above_donors;
    donors_variance += miss.donors_variance;
  }

  double cells = 0;
  double of_centre = 0;
  double of_base = 0;
  double base_variance = 0;
  double above_donors = 0;
  double donors_variance = 0;
};

/// For each column, the centres' squared misses over `other`, but at most 1. It is drawn towards
/// the usual ratio.
std::vector<double> ratios_over(double MissSquares::*other, std::span<const MissSquares> sums) {
  const auto ratio_of = [&](const MissSquares& own) {
    return own.of_centre < own.*other ? own.of_centre / (own.*other) : 1;
  };
  double usual = kPullInCells;
  double cells = kPullInCells;
  for (const MissSquares& own : sums) {
    usual += own.cells * ratio_of(own);
    cells += own.cells;
  }
  usual /= cells;
  std::vector<double> ratios;
  for (const MissSquares& own : sums) {
    // A ratio far under the usual one needs few cells to be believed.
    const double pull = kPullInCells * std::min(1.0, ratio_of(own) / usual);
    ratios.push_back((own.cells * ratio_of(own) + pull * usual) / (own.cells + pull));
  }
  return ratios;
}

/// Sets all that follows from the misses of gaps with `twins`, or of those without.
void fit_spreads(std::vector<NumberMiss> misses, const Encoding& encoding, bool twins,
                 std::span<ByTwins<Calibration>> calibrations) {
  // In one order, whichever ranks and threads found them.
  std::ranges::sort(misses, {}, [](const NumberMiss& miss) {
    return std::tie(miss.of_centre.column, miss.of_centre.terms, miss.of_centre.size, miss.of_base,
                    miss.base_variance, miss.above_donors, miss.donors_variance);
  });
  std::vector<MissSquares> sums(calibrations.size());
  for (const NumberMiss& miss : misses) sums[miss.of_centre.column].add(miss);
  for (MissSquares& each : sums) each.of_base = std::max(each.of_base, each.base_variance);
  const std::vector over_base = ratios_over(&MissSquares::of_base, sums);
  const std::vector over_donors = ratios_over(&MissSquares::donors_variance, sums);
  std::vector<Miss> of_centres(misses.size());
  std::ranges::transform(misses, of_centres.begin(), &NumberMiss::of_centre);
  const std::vector widths = fit_widths(of_centres, sums.size(), encoding.rows());
  for (std::size_t j = 0; j < sums.size(); ++j) {
    constexpr double kClearGain = 0.05;
    const double gain_by_chance = 1.2 / std::sqrt(sums[j].cells + 3 * kPullInCells);
    const double gain = 1 - over_base[j] - gain_by_chance;
    Calibration& calibration = calibrations[j][twins];
    calibration.width = widths[j];
    calibration.error_ratio = over_base[j];
    calibration.pull = encoding.is_wide() ? 1 : std::clamp(gain / kClearGain, 0.0, 1.0);
    calibration.heap = {static_cast<float>(sums[j].above_donors / (sums[j].cells + kPullInCells)),
                        static_cast<float>(over_donors[j])};
  }
}

}  // namespace

Forecast Calibration::forecast(std::uint32_t column, const Prediction& prediction,
                               const Blend& blend, const Margin& margin) const {
  if (!is_number(margin.role))
    return {.column = column, .options = chances_of(prediction, blend, quarters)};
  const BySource scores = scores_of(prediction, margin.warp);
  const double middle = blended(scores, centre);
  const Prediction::Scores base = prediction.base();
  const bool has_heap = margin.warp.has_heaps() && !prediction.has_twins;
  const double moved = has_heap || !prediction.trusts_mixtures ? 1 : pull;
  const double deviation = std::sqrt(base.variance);
  // The hidden cells all had donors, and say nothing of a gap without.
  const bool has_donors = !is_gap(prediction.of_donors.mean);
  const double reach = has_donors ? width.reach(terms_of(prediction, scores, middle, margin.warp))
                                  : Width::plain_reach(base.variance);
  std::array plausible = Forecast().plausible;
  if (const auto [lowest, highest] = prediction.donors_range; lowest < highest)
    plausible = {margin.warp.value(std::min(lowest, middle)),
                 margin.warp.value(std::max(highest, middle))};
  // Even two far-apart modes would make a base no wider than its interval's reach.
  constexpr double kFarBetter = 0.5;
  const bool is_normal = error_ratio < kFarBetter && deviation > 1.1 * reach;
  const double scale = is_normal    ? reach / Width::plain_reach(base.variance)
                       : has_donors ? std::sqrt(1 - moved * (2 - moved) * (1 - error_ratio))
                                    : 1;
  return {.column = column,
          .centre = static_cast<float>(middle),
          .reach = static_cast<float>(reach),
          .base_mean = static_cast<float>(base.mean),
          .base_deviation = static_cast<float>(deviation),
          .mean = static_cast<float>(base.mean + moved * (middle - base.mean)),
          .scale = static_cast<float>(scale),
          .is_normal = is_normal,
          .heap = has_heap ? std::optional(heap) : std::nullopt,
          .plausible = plausible};
}

std::vector<ByTwins<Calibration>> calibrate(std::span<const Outcome> own,
                                            std::span<const ByTwins<Blend>> blends,
                                            const Encoding& encoding, const Collectives& comm) {
  const std::size_t columns = encoding.columns();
  std::vector<ByTwins<Calibration>> calibrations(columns);
  choose_powers(own, blends, encoding, comm, calibrations);

  std::vector<ByTwins<MissProducts>> products(columns);
  for (const auto& [column, half, truth, prediction] : own) {
    const Warp& warp = encoding[column].warp;
    if (warp.varies())
      products[column][prediction.has_twins].add(scores_of(prediction, warp), warp.score(truth), 1);
  }
  comm.sum_each(std::span(products));
  const std::vector centres = fit_blends(products, encoding);

  for (const bool twins : {false, true}) {
    std::vector<NumberMiss> misses;
    for (const Outcome& cell : own) {
      const Warp& warp = encoding[cell.column].warp;
      if (warp.varies() && cell.prediction.has_twins == twins)
        misses.push_back(miss_of(cell, centres[cell.column][twins], warp));
    }
    for (std::size_t j = 0; j < columns; ++j) calibrations[j][twins].centre = centres[j][twins];
    fit_spreads(comm.concatenate(std::span<const NumberMiss>(misses)), encoding, twins,
                calibrations);
  }
  return calibrations;
}

}  // namespace kinfill::learn
