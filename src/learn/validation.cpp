#include "learn/validation.hpp"

#include <algorithm>

#include "core/fixed_point.hpp"

namespace kinfill::learn {
namespace {

using LossSums = FixedPoint<32>;

}  // namespace

double loss_of(double fill, double truth, const Margin& margin) {
  if (!is_number(margin.role)) return fill == truth ? 0 : 1;
  constexpr double kLargestMiss = 256;
  const double miss = std::abs(fill - truth) / margin.deviation;
  return miss < kLargestMiss ? miss * miss : kLargestMiss * kLargestMiss;
}

void choose_blends(std::span<const Outcome> own, const Options& options, const Collectives& comm,
                   Model& model) {
  const Encoding& encoding = model.encoding;
  const std::size_t columns = encoding.columns();
  std::vector<ByTwins<MissProducts>> misses(2 * columns);
  for (const Outcome& cell : own)
    misses[cell.half * columns + cell.column][cell.prediction.has_twins].add(
        cell.prediction, cell.truth, encoding[cell.column]);
  comm.sum_each(std::span(misses));
  const std::span first = std::span(misses).first(columns);
  const std::span second = std::span(misses).last(columns);
  const std::array others_blends{fit_blends(second, encoding), fit_blends(first, encoding)};
  for (std::size_t j = 0; j < columns; ++j) {
    for (const bool twins : {false, true}) first[j][twins] += second[j][twins];
  }
  model.blends = fit_blends(first, encoding);
  model.calibration = calibrate(own, model.blends, encoding, comm);

  std::vector<std::array<std::uint64_t, 2>> losses(columns);
  for (const auto& [column, half, truth, prediction] : own) {
    const Margin& margin = encoding[column];
    const double fill =
        finished(blended(prediction, others_blends[half][column][prediction.has_twins], margin),
                 margin, options);
    constexpr Blend kMeanAlone{1};
    losses[column][0] += LossSums::word(loss_of(fill, truth, margin));
    losses[column][1] +=
        LossSums::word(loss_of(blended(prediction, kMeanAlone, margin), truth, margin));
  }
  comm.sum_each(std::span(losses));
  model.errors.assign(columns, {});
  for (std::size_t j = 0; j < columns; ++j) {
    const std::uint64_t cells = first[j][0].cells + first[j][1].cells;
    const auto mean_of = [&](std::uint64_t sum) {
      return LossSums::value(sum) / std::max(1.0, static_cast<double>(cells));
    };
    model.errors[j] = {cells, mean_of(losses[j][0]), mean_of(losses[j][1])};
  }
}

}  // namespace kinfill::learn
