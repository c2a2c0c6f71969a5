#include "search/tree/split.hpp"

#include <algorithm>
#include <array>

#include "search/tree/spread.hpp"

namespace kinfill {
namespace {

/// With less than this share of the weight in the best column, the few columns that a path through
/// the tree splits on cannot add up to a useful bound, and tight leaves matter more.
constexpr double kLeastShareForAxis = 1.0 / 30;
/// How much lighter a column may be and still be preferred for making no stunted leaf.
constexpr double kStuntedPenalty = 0.1;
constexpr int kLineRounds = 3;

/// Keeps every product of a difference and a slope finite.
double reciprocal(double length) { return 1 / std::max(length, 1e-150); }

/// The line between the centres of the two groups into which `split` divides the sample.
std::vector<Split::Axis> line_across(const Split& split, TableView sample,
                                     std::span<const double> factors) {
  std::array<std::vector<double>, 2> sums;
  std::array<std::vector<double>, 2> counts;
  sums.fill(std::vector<double>(sample.columns));
  counts.fill(std::vector<double>(sample.columns));
  for (std::size_t i = 0; i < sample.rows; ++i) {
    const auto row = sample[i];
    const double score = split.score(row);
    if (is_gap(score)) continue;
    double* sum = sums[score < 0 ? 0 : 1].data();
    double* count = counts[score < 0 ? 0 : 1].data();
    for (std::size_t j = 0; j < row.size(); ++j) {
      sum[j] += is_gap(row[j]) ? 0 : row[j];
      count[j] += is_gap(row[j]) ? 0.0 : 1.0;
    }
  }

  std::vector<Split::Axis> line;
  line.reserve(sample.columns);
  double steepest = 0;
  for (std::uint32_t j = 0; j < sample.columns; ++j) {
    if (counts[0][j] == 0 || counts[1][j] == 0) continue;
    const double low = sums[0][j] / counts[0][j];
    const double high = sums[1][j] / counts[1][j];
    line.push_back({j, (low + high) / 2, (high - low) * factors[j]});
    steepest = std::max(steepest, std::abs(line.back().slope));
  }
  for (Split::Axis& term : line) {
    term.slope = term.slope * reciprocal(steepest) * reciprocal(steepest) * factors[term.column];
  }
  return line;
}

}  // namespace

Split choose_split(TableView sample, const ColumnOrder& order, double fewest_lacking) {
  const auto columns = order.leading();
  const auto factors = order.factors();
  const std::vector<Spread> spreads = measure_spreads(sample, factors);
  const auto stunts = [&](const Spread& spread) {
    return spread.observed < 1 &&
           std::min(1 - spread.observed, spread.observed / 2) < fewest_lacking;
  };
  const auto best = std::ranges::max_element(spreads, {}, [&](const Spread& spread) {
    return spread.weight() * (stunts(spread) ? kStuntedPenalty : 1);
  });
  double total = 0;
  double heaviest = 0;
  for (const Spread& spread : spreads) {
    total += spread.weight();
    heaviest = std::max(heaviest, spread.weight());
  }

  Split split;
  const auto place = static_cast<std::uint32_t>(best - spreads.begin());
  split.axis = {place, best->mean, reciprocal(best->deviation) * factors[place]};
  split.line = line_across(split, sample, factors);
  if (stunts(*best) || best->observed == 0 || heaviest < kLeastShareForAxis * total) {
    split.axis.reset();
    for (int round = 0; round < kLineRounds; ++round)
      split.line = line_across(split, sample, factors);
  }

  if (split.axis) split.axis->column = columns[split.axis->column];
  for (Split::Axis& term : split.line) term.column = columns[term.column];
  return split;
}

}  // namespace kinfill
