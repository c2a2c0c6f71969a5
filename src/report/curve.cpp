#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/wording.hpp"
#include "report/figures.hpp"
#include "report/markup.hpp"

namespace kinfill::report {
namespace {

using tune::Score;

constexpr double kLeft = 60;
constexpr double kRight = 720;
constexpr double kTop = 14;
constexpr double kBottom = 260;

double height_of(const Score& score) {
  return is_gap(score.error) ? 1 - score.share_right : score.error;
}

/// 1, 2 or 5 times a power of ten, so that about five fit in `span`.
double round_step(double span) {
  const double power = std::pow(10, std::floor(std::log10(span / 5)));
  return power * (span > 25 * power ? 5 : span > 10 * power ? 2 : 1);
}

struct Tag {
  double y;
  std::string text;
  std::string_view style;
};

/// Names the lines at their right ends, moved apart where they would collide.
void draw_tags(Drawing& drawing, std::vector<Tag> tags) {
  std::ranges::sort(tags, {}, &Tag::y);
  double next_free = kTop;
  for (const Tag& tag : tags) {
    next_free = std::max(next_free, tag.y + 4);
    drawing.label(kRight + 10, next_free, tag.text, "start",
                  fmt::format(R"(class="{}")", tag.style));
    next_free += 13;
  }
}

}  // namespace

std::string draw_curve(const tune::Evaluation& evaluation) {
  const std::vector<Score>& curve = evaluation.curve;
  double lowest = height_of(evaluation.baselines.front());
  double highest = lowest;
  for (const Score& score : curve) {
    lowest = std::min(lowest, height_of(score));
    highest = std::max(highest, height_of(score));
  }
  if (is_gap(lowest)) return "<p>No cell could be hidden.</p>";
  // A baseline that is far worse than the rest is named at the top, so that it does not flatten
  // them.
  const double furthest = 1.3 * highest;
  for (const Score& baseline : evaluation.baselines) {
    lowest = std::min(lowest, height_of(baseline));
    if (height_of(baseline) < furthest) highest = std::max(highest, height_of(baseline));
  }
  const double step = round_step(std::max(highest - lowest, 0.01));
  lowest = std::floor(lowest / step) * step;
  const int steps = static_cast<int>((highest - lowest) / step) + 1;
  const auto y_of = [&](double value) {
    return kBottom - (value - lowest) / (steps * step) * (kBottom - kTop);
  };
  const auto x_of = [&](const Score& score) {
    return kLeft + 14 +
           std::log(score.options.neighbors) / std::log(curve.back().options.neighbors) *
               (kRight - kLeft - 14);
  };
  const auto level = [](double y) { return fmt::format("M{} {:.1f}H{}", kLeft, y, kRight); };

  Drawing drawing(900, kBottom + 44, "Error against the number of neighbours");
  for (int i = 0; i <= steps; ++i) {
    drawing.path(level(y_of(lowest + i * step)), R"(class="grid")");
    drawing.label(kLeft - 6, y_of(lowest + i * step) + 4, fmt::format("{:.4g}", lowest + i * step),
                  "end");
  }
  drawing.label(14, (kTop + kBottom) / 2, is_gap(curve.front().error) ? "share wrong" : "error",
                "middle", fmt::format(R"x(transform="rotate(-90 14 {})")x", (kTop + kBottom) / 2));
  drawing.label((kLeft + kRight) / 2, kBottom + 38, "k, the number of neighbours", "middle");

  std::vector<Tag> tags;
  for (const Score& baseline : evaluation.baselines) {
    const double y = y_of(height_of(baseline));
    if (y >= kTop) drawing.path(level(y), R"(class="baseline")");
    tags.push_back({std::max(y, kTop - 4),
                    fmt::format("{} {:.2f}{}", name_of(baseline.options.strategy),
                                height_of(baseline), y < kTop ? " &uarr;" : ""),
                    "quiet"});
  }
  const double share = curve.front().options.regression;
  const Options& chosen = evaluation.chosen.options;
  const auto draw_line = [&](Weights weights, double regression, std::string name,
                             std::string_view style) {
    std::string line;
    double y = 0;
    for (const Score& score : curve) {
      if (score.options.weights != weights || score.options.regression != regression) continue;
      y = y_of(height_of(score));
      line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', x_of(score), y);
      drawing.dot(x_of(score), y, 3, fmt::format(R"(class="{}")", style));
      if (style == "first")
        drawing.label(x_of(score), kBottom + 18, std::to_string(score.options.neighbors), "middle");
      if (score.options == chosen) drawing.dot(x_of(score), y, 8, R"(class="ring")");
    }
    drawing.path(line, fmt::format(R"(class="line {}")", style));
    tags.push_back({y, std::move(name), style});
  };
  draw_line(Weights::uniform, share, "uniform weights", "first");
  draw_line(Weights::distance, share, "distance weights", "second");
  if (evaluation.donors_alone) {
    draw_line(chosen.weights, chosen.regression,
              fmt::format("with {:g}% regression", 100 * chosen.regression), "third");
  }
  draw_tags(drawing, std::move(tags));
  return std::move(drawing).finish();
}

}  // namespace kinfill::report
