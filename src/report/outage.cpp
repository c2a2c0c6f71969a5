#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/figures.hpp"
#include "report/markup.hpp"

namespace kinfill::report {

std::string draw_outage(const series::Outage& outage) {
  using Point = series::Outage::Point;
  constexpr double kLeft = 64;
  constexpr double kRight = 890;
  constexpr double kTop = 26;
  constexpr double kBottom = 230;
  double lowest = kInfinity;
  double highest = -kInfinity;
  for (const Point& point : outage.points) {
    lowest = std::fmin(lowest, std::fmin(point.truth, point.fill));
    highest = std::fmax(highest, std::fmax(point.truth, point.fill));
  }
  const auto share = [](double value, double from, double to) {
    return to > from ? (value - from) / (to - from) : 0.5;
  };
  const auto x_of = [&](const Point& point) {
    return kLeft + (kRight - kLeft) *
                       share(point.time, outage.points.front().time, outage.points.back().time);
  };

  Drawing drawing(900, kBottom + 24, "A run of cells that was hidden, and its fills");
  const auto is_hidden = [](const Point& point) { return !is_gap(point.fill); };
  const double from = x_of(*std::ranges::find_if(outage.points, is_hidden));
  const double to = x_of(*std::find_if(outage.points.rbegin(), outage.points.rend(), is_hidden));
  drawing.box(from, kTop, to - from, kBottom - kTop, R"(fill="#f3f5f8")");
  drawing.box(kLeft, kTop, kRight - kLeft, kBottom - kTop, R"(class="frame")");
  drawing.label(kLeft - 6, kTop + 8, fmt::format("{:.4g}", highest), "end");
  drawing.label(kLeft - 6, kBottom, fmt::format("{:.4g}", lowest), "end");
  drawing.label((from + to) / 2, kBottom + 16, "hidden", "middle");
  drawing.label(kRight, kBottom + 16, "time &rarr;", "end");
  double legend = kLeft;
  const auto trace = [&](double Point::*value, std::string_view style, std::string_view colour,
                         std::string_view name) {
    std::string steps;
    bool is_joined = false;
    for (const Point& point : outage.points) {
      if (!is_gap(point.*value)) {
        steps += fmt::format("{}{:.1f} {:.1f}", is_joined ? 'L' : 'M', x_of(point),
                             kBottom - (kBottom - kTop) * share(point.*value, lowest, highest));
      }
      is_joined = !is_gap(point.*value);
    }
    drawing.path(steps, fmt::format(R"(class="{}")", style));
    drawing.label(std::exchange(legend, legend + 110), kTop - 8, name, "start",
                  fmt::format(R"(class="{}")", colour));
  };
  trace(&Point::truth, "line first", "first", "true values");
  trace(&Point::line, "baseline", "quiet", "interpolation");
  trace(&Point::fill, "line second", "second", "fills");
  return std::move(drawing).finish();
}

}  // namespace kinfill::report
