#include <fmt/format.h>

#include <cmath>

#include "report/figures.hpp"
#include "report/markup.hpp"

namespace kinfill::report {
namespace {

/// By Welford's updates, which do not cancel.
double correlation(TableView table, std::uint32_t a, std::uint32_t b) {
  double count = 0;
  double mean_a = 0;
  double mean_b = 0;
  double squares_a = 0;
  double squares_b = 0;
  double products = 0;
  for (std::size_t row = 0; row < table.rows; ++row) {
    const double from_a = table[row][a] - mean_a;
    const double from_b = table[row][b] - mean_b;
    if (is_gap(from_a + from_b)) continue;
    const double weight = count / (count + 1);
    mean_a += from_a / ++count;
    mean_b += from_b / count;
    squares_a += weight * from_a * from_a;
    squares_b += weight * from_b * from_b;
    products += weight * from_a * from_b;
  }
  return squares_a > 0 && squares_b > 0 ? products / std::sqrt(squares_a) / std::sqrt(squares_b)
                                        : kGap;
}

}  // namespace

Table correlations(TableView table, std::span<const std::uint32_t> columns) {
  Table matrix(columns.size(), columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j)
      matrix.span()[i][j] = correlation(table, columns[i], columns[j]);
  }
  return matrix;
}

std::string draw_correlations(TableView matrix, const schema::Source& input,
                              std::span<const std::uint32_t> columns) {
  constexpr double kLeft = 96;
  constexpr double kSide = 190;
  constexpr std::size_t kMostWithFigures = 7;
  const double cell = kSide / static_cast<double>(columns.size() - 1);
  Drawing drawing(kLeft + kSide + 8, kSide + 88, "Correlations between columns");
  for (std::size_t i = 1; i < columns.size(); ++i) {
    const double y = static_cast<double>(i - 1) * cell;
    drawing.label(kLeft - 5, y + cell / 2 + 4, escape(input.name_of(columns[i]), 13), "end");
    const double foot = kLeft + y + cell / 2 + 3;
    drawing.label(foot, kSide + 8, escape(input.name_of(columns[i - 1]), 13), "end",
                  fmt::format(R"x(transform="rotate(-60 {:.1f} {})")x", foot, kSide + 8));
    for (std::size_t j = 0; j < i; ++j) {
      const double r = matrix[i][j];
      const double x = kLeft + static_cast<double>(j) * cell;
      drawing.box(x, y, cell - 1, cell - 1,
                  is_gap(r) ? R"(class="frame")"
                            : fmt::format(R"(class="{}" fill-opacity="{:.2f}")",
                                          r < 0 ? "second" : "first", 0.04 + 0.8 * std::abs(r)));
      if (columns.size() > kMostWithFigures || is_gap(r)) continue;
      drawing.label(x + cell / 2, y + cell / 2 + 3,
                    fmt::format("{:.{}f}", r, columns.size() < 6 ? 3 : 2), "middle",
                    R"(class="figure")");
    }
  }
  return std::move(drawing).finish();
}

}  // namespace kinfill::report
