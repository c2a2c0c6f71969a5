#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/figures.hpp"
#include "report/markup.hpp"

namespace kinfill::report {
namespace {

constexpr double kWidth = 200;
constexpr double kHeight = 64;
constexpr std::size_t kMostBins = 24;
/// Fewer fills would make spikes that flatten the observed values.
constexpr std::size_t kFewestOutlined = 10;

/// Bins of one width, from `start`. Values beyond them count in the outermost.
struct Bins {
  double start = 0;
  double width = 1;
  std::size_t count = 1;
  std::string first_label{};
  std::string last_label{};

  [[nodiscard]] std::vector<double> shares(std::span<const double> values) const {
    std::vector<double> shares(count);
    for (const double value : values) {
      const double bin = std::clamp((value - start) / width, 0.0, static_cast<double>(count - 1));
      shares[static_cast<std::size_t>(bin)] += 1 / static_cast<double>(values.size());
    }
    return shares;
  }
};

/// They cover all but the far ends of each set.
Bins bins_for_numbers(std::vector<double> observed, std::vector<double> filled) {
  double low = kInfinity;
  double high = -kInfinity;
  for (std::vector<double>* set : {&observed, &filled}) {
    if (set->empty()) continue;
    std::ranges::sort(*set);
    low = std::min(low, (*set)[set->size() / 200]);
    high = std::max(high, (*set)[set->size() - 1 - set->size() / 200]);
  }
  const std::vector<double>& values = observed.empty() ? filled : observed;
  const auto label = [](double value) { return fmt::format("{:.4g}", value); };
  if (!std::ranges::all_of(values, [](double value) { return value == std::floor(value); }) &&
      high - low > 1e-300) {
    return {low, (high - low) / kMostBins, kMostBins, label(low), label(high)};
  }
  // Every bin has as many whole numbers as the next.
  const double width = std::ceil((high - low + 1) / kMostBins);
  return {low - 0.5, width, static_cast<std::size_t>((high - low) / width) + 1, label(low),
          label(high)};
}

Bins bins_for_levels(const std::vector<std::string>& levels) {
  const std::size_t width = divide_up(levels.size(), kMostBins);
  return {0, static_cast<double>(width), divide_up(levels.size(), width),
          escape(levels.front(), 14), escape(levels.back(), 14)};
}

}  // namespace

std::string draw_distribution(const tune::TableOverview& overview, const schema::Source& input,
                              std::uint32_t column) {
  const bool category = input.features().roles[column] == Role::category;
  const auto collect = [&](const tune::FilledSample& sample, bool gaps) {
    std::vector<double> values;
    for (std::size_t row = 0; row < sample.before.cells.view().rows; ++row) {
      const double value = sample.after.view()[row][column];
      if (is_gap(sample.before.cells.view()[row][column]) == gaps && !is_gap(value))
        values.push_back(category ? category_level(value) : value);
    }
    return values;
  };
  const std::vector<double> observed = collect(overview.any_rows, false);
  const std::vector<double> filled = collect(overview.rows_with_gaps, true);
  Drawing drawing(kWidth, kHeight + 18, "Observed and filled values of " + input.name_of(column));
  if (observed.empty() && filled.empty()) return std::move(drawing).finish();

  const Bins bins = category ? bins_for_levels(input.features().levels.at(column).all())
                             : bins_for_numbers(observed, filled);
  const std::vector<double> below = bins.shares(observed);
  const std::vector<double> above = bins.shares(filled);
  const bool as_ticks = filled.size() < kFewestOutlined && !observed.empty();
  const double tallest = std::max(std::ranges::max(below), as_ticks ? 0 : std::ranges::max(above));
  const auto outline = [&](std::span<const double> shares) {
    std::string steps = fmt::format("M1 {}", kHeight);
    for (const double share : shares) {
      steps += fmt::format("V{:.1f}h{:.2f}", kHeight - share / tallest * (kHeight - 2),
                           (kWidth - 2) / static_cast<double>(bins.count));
    }
    return steps + fmt::format("V{}", kHeight);
  };
  drawing.path(outline(below), R"(class="observed")");
  const auto ticks = [&] {
    std::string steps;
    for (const double value : filled) {
      const double along = (value + (category ? 0.5 : 0) - bins.start) / bins.width /
                           static_cast<double>(bins.count);
      steps +=
          fmt::format("M{:.1f} {}v-14", 1 + std::clamp(along, 0.0, 1.0) * (kWidth - 2), kHeight);
    }
    return steps;
  };
  drawing.path(as_ticks ? ticks() : outline(above), R"(class="line second")");
  drawing.label(1, kHeight + 14, bins.first_label);
  drawing.label(kWidth - 1, kHeight + 14, bins.last_label, "end");
  return std::move(drawing).finish();
}

}  // namespace kinfill::report
