#include "series/terms.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace kinfill::series {

Estimate Terms::estimate(const Values& weights) const {
  double sum = values.back();
  for (std::size_t t = 0; t < kCount; ++t) sum += weights[t] * values[t];
  const auto in_units = [&](double scores) {
    return std::clamp(line + unit * scores, lowest, highest);
  };
  return {in_units(sum), kind, in_units(values.back() + values[kNone] + values[kWindows + kNone])};
}

Anomalies::Anomalies(const Strip& strip, const Timeline& timeline, double step)
    : strip_(strip),
      timeline_(timeline),
      step_(step),
      cells_(timeline.size() * strip.axes.size()),
      observing_(strip.axes.size()) {
  const std::size_t width = strip.axes.size();
  parallel_for(timeline.size(), 8 * width, [&](std::size_t row) {
    const std::span<float> scores = cells_.span().subspan(row * width, width);
    for (std::size_t j = 0; j < width; ++j)
      scores[j] = strip.axes[j].score(timeline.cell(row, strip.axes[j].column));
    strip.cycles.remove(timeline.time(row), scores);
    strip.levels.complete(scores);
  });
  parallel_for(width, timeline.size(), [&](std::size_t j) {
    observing_[j] = timeline.rows_observing(strip.axes[j].column);
  });
}

Anomalies::Reader::Reader(const Anomalies& anomalies) : all_(anomalies) {}

void Anomalies::Reader::take(std::size_t row, std::span<const std::uint32_t> hidden) {
  row_ = row;
  gaps_.clear();
  for (std::uint32_t j = 0; j < all_.strip_.axes.size(); ++j) {
    const std::uint64_t column = all_.strip_.axes[j].column;
    if (is_gap(all_.timeline_.cell(row, column)) || std::ranges::binary_search(hidden, column))
      gaps_.push_back(j);
  }
  lines_[0].take(all_.strip_.levels, gaps_);
  lines_[1].take(all_.strip_.changes, gaps_);
}

void Anomalies::Reader::add_mean(Terms::Window window, std::span<const LocalRow> rows,
                                 float weight) {
  Row& sums = windows_[window];
  weight /= static_cast<float>(rows.size());
  for (const LocalRow row : rows) {
    const std::span<const float> cells = all_[row];
#pragma omp simd
    for (std::size_t j = 0; j < cells.size(); ++j) sums[j] += weight * cells[j];
  }
}

void Anomalies::Reader::average_windows(const Neighbours& neighbours, float along) {
  constexpr std::size_t kFewRows = 6;
  const auto& [before, after] = neighbours;
  const bool has_one_side = before.empty() || after.empty();
  for (Row& window : windows_) std::fill_n(window.begin(), all_.strip_.axes.size(), 0);
  const auto add_side = [&](std::span<const LocalRow> rows, bool is_before, float weight) {
    if (rows.empty()) return;
    const auto nearest = [&](std::size_t count) {
      count = std::min(count, rows.size());
      return is_before ? rows.last(count) : rows.first(count);
    };
    add_mean(Terms::kAdjacent, nearest(1), weight);
    add_mean(Terms::kNearest, nearest(1), weight == 0.5F ? weight : std::round(weight));
    add_mean(Terms::kSecond, is_before ? nearest(2).first(1) : nearest(2).last(1), weight);
    add_mean(Terms::kFew, nearest(kFewRows), weight);
    add_mean(Terms::kAll, rows, has_one_side ? 1 : 0.25F + weight / 2);
  };
  add_side(before, true, 1 - along);
  add_side(after, false, along);

  in_phase_.clear();
  const double period = all_.strip_.cycles.shortest_period();
  if (period > 0 && period < kReach * all_.step_) {
    const double time = all_.timeline_.time(row_);
    const double tolerance = 0.5 * all_.step_ / period;
    const auto is_in_phase = [&](LocalRow row) {
      // Adding and subtracting this rounds to a whole number.
      constexpr double kRounder = 0x1.8p52;
      const double turns = (all_.timeline_.time(row) - time) * (1 / period);
      return std::abs(turns - (turns + kRounder - kRounder)) < tolerance;
    };
    for (const auto side : {before, after})
      std::ranges::copy_if(side, std::back_inserter(in_phase_), is_in_phase);
  }
  if (in_phase_.empty()) {
    windows_[Terms::kSamePhase] = windows_[Terms::kAll];
  } else {
    add_mean(Terms::kSamePhase, in_phase_, 1);
  }
}

Terms Anomalies::Reader::terms(std::size_t a, Range run) {
  constexpr double kMostLeftIfInformed = 0.7;
  const std::uint32_t j = gaps_[a];
  const Timeline& timeline = all_.timeline_;
  const Strip::Axis& axis = all_.strip_.axes[j];
  const Neighbours neighbours(timeline, all_.observing_[j], run);
  const Position position(timeline, row_, neighbours, all_.step_);
  const auto along = static_cast<float>(position.along());
  average_windows(neighbours, along);

  const auto& [before, after] = neighbours;
  const auto value_in = [&](LocalRow row) { return timeline.cell(row, axis.column); };
  const double last =
      neighbours.empty() ? axis.centre : value_in(before.empty() ? after.front() : before.back());
  const double next = after.empty() ? last : value_in(after.front());
  Terms terms{.values = {},
              .line = last + position.along() * (next - last),
              .unit = axis.unit,
              .lowest = std::min({axis.lowest, last, next}),
              .highest = std::max({axis.highest, last, next}),
              .kind = 0};
  const float line = (1 - along) * axis.score(last) + along * axis.score(next);
  const float bend =
      all_.strip_.cycles.at(timeline.time(row_), j) + windows_[Terms::kAdjacent][j] - line;
  terms.values.back() = bend;

  const std::span<const float> own = all_[row_];
  for (std::size_t w = 0; w < Terms::kWindows; ++w)
    terms.values[w] = windows_[w][j] - windows_[Terms::kAdjacent][j];
  Row slopes;
  for (std::size_t r = 0; r < lines_.size(); ++r) {
    const double left = lines_[r].find_slopes(a, std::span(slopes).first(own.size()));
    if (r == 0) terms.kind = position.kind(left < kMostLeftIfInformed);
    std::array<float, Terms::kWindows> sums{};
    for (std::size_t k = 0; k < own.size(); ++k) {
      for (std::size_t w = 0; w < Terms::kWindows; ++w)
        sums[w] += slopes[k] * (own[k] - windows_[w][k]);
    }
    std::ranges::copy(sums, &terms.values[(r + 1) * Terms::kWindows]);
  }
  return terms;
}

}  // namespace kinfill::series
