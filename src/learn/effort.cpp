#include "learn/effort.hpp"

#include <algorithm>
#include <cmath>

#include "learn/trials.hpp"

namespace kinfill::learn {

Effort::Effort(RowNumber rows, std::size_t columns) {
  constexpr std::size_t kSampleCells = 1 << 21;
  constexpr std::size_t kMostHeldOut = 4000;
  const bool is_wide = columns > Encoding::kMostNarrow;
  sample_rows = std::min(
      rows, std::clamp<RowNumber>(fit_count(kSampleCells, columns), 64, Trials::kMostSampleRows));
  held_out_rows = std::min(sample_rows / 4, kMostHeldOut);
  refits = rows <= 10'000 && !is_wide;

  // A cell's time grows with the columns, unless they all share one process.
  constexpr std::size_t kWideCells = 150'000;
  constexpr std::size_t kNarrowWork = 10'000'000;
  const std::size_t affordable =
      is_wide ? fit_count(kWideCells, columns) : fit_count(kNarrowWork, columns * (columns + 16));
  training_cells = std::min({affordable, 2 * sample_rows, std::size_t{2048}});
  validation_cells =
      std::min({affordable, held_out_rows, std::clamp<std::size_t>(rows / 50, 1000, kMostHeldOut)});
  steps = is_wide ? 24 : 64;
  // With few rows, a metric that moved far would fit their noise.
  const auto count = static_cast<double>(sample_rows);
  rate = 0.7 * count / (count + 200);
}

double variance_floor(const Margin& margin) {
  return 1e-5 + 0.03 * (is_number(margin.role) ? margin.warp.summary().grain : 1);
}

MixturePlan::MixturePlan(const Encoding& encoding, Rows<const float> sample, RowNumber rows) {
  // Vector operations for one row and eight components.
  const auto size = static_cast<double>(sample.columns);
  const auto count = static_cast<double>(sample.rows);
  double work = 0;
  double mean_gaps = 0;
  for (std::size_t row = 0; row < sample.rows; ++row) {
    const auto gaps = static_cast<double>(
        std::ranges::count_if(sample[row], [](float x) { return std::isnan(x); }));
    work += (200 + 1.5 * size * size + gaps * (2 * size + gaps * gaps / 2)) / count;
    mean_gaps += gaps / count;
  }
  constexpr double kWorkPerGap = 12'000;
  const double affordable = kWorkPerGap * (2 + mean_gaps) / Effort::kMixtures / work;
  const double worthwhile = std::sqrt(count) / 16;
  settings_.parts =
      static_cast<std::size_t>(std::clamp(std::min(affordable, worthwhile), 1.0, 8.0));

  // A long table takes long to fill, beside which a longer fit costs little.
  constexpr double kWorkPerFit = 6e8;
  const double budget = kWorkPerFit * std::clamp(static_cast<double>(rows) / 50'000, 1.0, 4.0);
  const double passes = MixtureTask::kPasses + 6;
  const auto parts = static_cast<double>(settings_.parts);
  settings_.batch_rows = static_cast<std::size_t>(
      std::max(2 * size, std::min(budget / work / parts / passes, std::max(2000.0, count / 4))));
  settings_.final_rows = 4 * settings_.batch_rows;

  for (std::size_t j = 0; j < encoding.columns(); ++j) {
    floors_.resize(encoding[j].inputs.end, static_cast<float>(variance_floor(encoding[j])));
  }
  settings_.prior.rows = static_cast<float>(0.4 * size);
  settings_.prior.shrinkage = static_cast<float>(size / (size + count));
}

MixtureTask::Settings MixturePlan::settings(std::size_t mixture) const {
  MixtureTask::Settings settings = settings_;
  settings.prior.floors = floors_;
  if (mixture % 2 == 1) settings.prior.shrinkage += 0.1F * (1 - settings.prior.shrinkage);
  return settings;
}

}  // namespace kinfill::learn
