#include "learn/warp.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <utility>

#include "core/table.hpp"

namespace kinfill::learn {
namespace {

/// One of a sample's different values.
struct Point {
  double value;
  double share;
  double score = 0;
};

/// Shifts and scales the scores to mean 0 and deviation 1, and returns that deviation. They are at
/// most about 1 apart, so no square overflows.
double standardise(std::span<Point> points) {
  double mean = 0;
  for (const Point& point : points) mean += point.share * point.score;
  double variance = 0;
  for (const Point& point : points)
    variance += point.share * (point.score - mean) * (point.score - mean);
  const double deviation = std::sqrt(variance);
  for (Point& point : points) point.score = (point.score - mean) / deviation;
  return deviation;
}

/// Tukey's lambda quantile at 1/8, which is close to the normal one but for its scale, and needs
/// only square roots, which are the same everywhere.
double normal_quantile(double fraction) {
  const auto eighth_root = [](double x) { return std::sqrt(std::sqrt(std::sqrt(x))); };
  return eighth_root(fraction) - eighth_root(1 - fraction);
}

/// Walks from the start of the last hundredth to the end, and stops at a leap in distance from the
/// median: a hundredfold to the table's last one or two values, or a millionfold to any number.
/// What lies beyond becomes the value before it. More values at a smaller leap may well be a rare
/// kind of row.
void clamp_strays(std::span<double> sorted, double rows_per_cell) {
  const std::size_t size = sorted.size();
  const double median = sorted[size / 2];
  // In a small table, a value that is near the median by chance must not make a stray of the next.
  const double spread = std::abs(sorted[size / 10] - median);
  for (std::size_t i = size - std::max<std::size_t>(1, size / 100) - 1; i < size; ++i) {
    const double reach = std::abs(sorted[i - 1] - median);
    const double leap = static_cast<double>(size - i) * rows_per_cell < 3 ? 100 : 1e6;
    if (reach > 0 && std::abs(sorted[i] - median) > leap * std::max(reach, spread)) {
      std::ranges::fill(sorted.subspan(i), sorted[i - 1]);
    }
  }
}

/// Where the standardised half of a score stops: two widths beyond the middle 98% or, if outliers
/// reach even into that, beyond the middle 94%.
std::pair<double, double> fences_for(std::span<const double> sorted) {
  const auto width_within = [&](std::size_t tail) {
    return sorted[sorted.size() - 1 - tail] - sorted[tail];
  };
  constexpr double kFarWider = 12;
  const double inner = width_within(sorted.size() / 32);
  const bool is_contaminated = inner > 0 && width_within(sorted.size() / 100) > kFarWider * inner;
  const std::size_t tail = sorted.size() / (is_contaminated ? 32 : 100);
  const double reach = width_within(tail) > 0 ? 2 * width_within(tail) : kInfinity;
  return {std::max(sorted.front(), sorted[tail] - reach),
          std::min(sorted.back(), sorted[sorted.size() - 1 - tail] + reach)};
}

}  // namespace

Warp::Warp(std::vector<double> cells, double rows_per_cell, double lowest, double highest,
           std::size_t most_knots) {
  summary_.mean = values_[0] = lowest;
  if (lowest == highest) return;
  for (double& cell : cells) cell += 0.0;  // Both zeros become one, so the order is total.
  for (const double extreme : {lowest, highest}) {
    if (std::ranges::find(cells, extreme) == cells.end()) cells.push_back(extreme);
  }
  std::ranges::sort(cells);
  constexpr std::size_t kFewestForStrays = 10;
  if (cells.size() >= kFewestForStrays) {
    clamp_strays(cells, rows_per_cell);
    std::ranges::reverse(cells);
    clamp_strays(cells, rows_per_cell);
    std::ranges::reverse(cells);
  }

  const auto count = static_cast<double>(cells.size());
  std::vector<Point> points;
  for (const double cell : cells) {
    if (points.empty() || cell != points.back().value) points.push_back({cell, 0});
    points.back().share += 1 / count;
  }
  const double lowest_kept = summary_.mean = cells.front();
  summary_.collision = 0;
  for (const Point& point : points) {
    summary_.mean += point.share * (point.value - lowest_kept);
    summary_.collision += point.share * point.share;
  }

  const auto [floor, ceiling] = fences_for(cells);
  std::vector<Point> straight = points;
  double below = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    straight[i].score = (std::clamp(points[i].value, floor, ceiling) - floor) / (ceiling - floor);
    points[i].score = normal_quantile(below + points[i].share / 2);
    below += points[i].share;
  }
  summary_.unit = std::max(standardise(straight) * (ceiling - floor), 0x1p-1000);
  standardise(points);
  for (std::size_t i = 0; i < points.size(); ++i) points[i].score += straight[i].score;
  standardise(points);

  const double least_step =
      (points.back().score - points.front().score) / static_cast<double>(most_knots);
  values_.clear();
  scores_.clear();
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::size_t last = std::min(i + 1, points.size() - 1);
    const std::size_t first = i == 0 ? 0 : i - 1;
    const double step =
        (points[last].score - points[first].score) / static_cast<double>(last - first);
    if (points[i].share * count > 3.5) summary_.grain += points[i].share * step * step;

    // Knots are floats, so that a donor's record holds them exactly.
    const double score = static_cast<float>(points[i].score);
    const bool is_last = i == last;
    if (i > 0 && !is_last && score - scores_.back() < least_step) continue;
    if (is_last && score == scores_.back()) {
      values_.back() = points[i].value;
    } else {
      values_.push_back(points[i].value);
      scores_.push_back(score);
    }
  }
}

Warp::Warp(MessageReader& reader)
    : summary_(reader.get<Summary>()),
      values_(reader.get_vector<double>()),
      scores_(reader.get_vector<double>()) {
  const auto rises = [](const std::vector<double>& knots) {
    return std::ranges::adjacent_find(knots, std::not_fn(std::less())) == knots.end();
  };
  if (values_.empty() || values_.size() != scores_.size() || !rises(values_) || !rises(scores_))
    throw std::out_of_range("not a warp");
}

void Warp::save(MessageWriter& writer) const {
  writer.put(summary_);
  writer.put_array(values_);
  writer.put_array(scores_);
}

}  // namespace kinfill::learn
