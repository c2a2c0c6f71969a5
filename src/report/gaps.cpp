#include <fmt/format.h>

#include <array>
#include <cmath>

#include "report/figures.hpp"
#include "report/markup.hpp"

namespace kinfill::report {

std::string draw_gaps(const tune::GapMap& map, const schema::Source& input) {
  constexpr double kLeft = 84;
  constexpr double kTop = 100;
  constexpr double kWidth = 740;
  constexpr double kHeight = 220;
  constexpr std::size_t kShades = 10;
  constexpr std::size_t kMostLabels = 50;
  const auto shade_of = [&](std::size_t y, std::size_t x) {
    return static_cast<std::size_t>(std::ceil(map.share_at(y, x) * kShades));
  };
  const auto paint = [](std::size_t shade) {
    return fmt::format(R"(fill="#173a5e" fill-opacity="{:.2f}")",
                       static_cast<double>(shade) / kShades);
  };
  Drawing drawing(900, kTop + kHeight + 36, "The share of gaps, by row and column");

  // One path for each shade, with a box for each run of it, keeps the page small.
  std::array<std::string, kShades + 1> paths;
  for (std::size_t x = 0; x < map.across(); ++x) {
    for (std::size_t y = 0, end = 0; y < map.down(); y = end) {
      for (end = y + 1; end < map.down() && shade_of(end, x) == shade_of(y, x);) ++end;
      paths.at(shade_of(y, x)) += fmt::format("M{} {}h1v{}h-1z", x, y, end - y);
    }
  }
  const double step = kWidth / static_cast<double>(map.across());
  for (std::size_t shade = 1; shade <= kShades; ++shade) {
    drawing.path(
        paths.at(shade),
        fmt::format(
            R"x({} shape-rendering="crispEdges" transform="translate({} {}) scale({:.4f} {:.4f})")x",
            paint(shade), kLeft, kTop, step, kHeight / static_cast<double>(map.down())));
    drawing.box(kLeft + 100 + 16 * static_cast<double>(shade), kTop + kHeight + 14, 16, 11,
                paint(shade));
  }
  drawing.box(kLeft, kTop, kWidth, kHeight, R"(class="frame")");
  drawing.label(kLeft + 110, kTop + kHeight + 24, "up to a tenth missing", "end");
  drawing.label(kLeft + 122 + 16 * kShades, kTop + kHeight + 24, "all missing");
  drawing.label(kLeft - 6, kTop + 10, "row 0", "end");
  drawing.label(kLeft - 6, kTop + kHeight,
                fmt::format("{}", fmt::group_digits(std::max<RowNumber>(input.rows(), 1) - 1)),
                "end");
  for (std::size_t x = 0; x < map.across(); x += divide_up(map.across(), kMostLabels)) {
    drawing.slanted_label(kLeft + (static_cast<double>(x) + 0.5) * step + 2, kTop - 5,
                          escape(input.name_of(map.columns_at(x).begin), 17));
  }
  return std::move(drawing).finish();
}

}  // namespace kinfill::report
