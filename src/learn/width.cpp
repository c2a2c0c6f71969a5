#include "learn/width.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "method/cholesky.hpp"
#include "stats/elementary.hpp"

namespace kinfill::learn {
namespace {

constexpr std::size_t kWidthTerms = Width::Terms().size();
/// About the precision of a float score.
constexpr double kLeastMiss = 1e-7;

double log_reach(const Width& width, const Width::Terms& terms) {
  return std::inner_product(terms.begin(), terms.end(), width.weights.begin(), 0.0);
}

/// Minimises the pinball loss of the logarithms, plus a ridge about `prior`, by Hunter and Lange's
/// reweighted least squares.
Width fit_quantile(std::span<const Miss> misses, const Width& prior) {
  constexpr std::size_t kPasses = 30;
  constexpr double kSmoothing = 0.02;
  constexpr std::array<double, kWidthTerms> kRidges{2, 6, 24, 24, 40, 2};
  // A fit covers more of its own cells than of others, the more so the fewer they are.
  const double share = 0.904 + 1.2 / (static_cast<double>(misses.size()) + 100);
  std::vector<double> targets;
  for (const Miss& miss : misses) targets.push_back(elementary::log(miss.size + kLeastMiss));

  Width width = prior;
  Cholesky system;
  for (std::size_t pass = 0; pass < kPasses && !misses.empty(); ++pass) {
    std::array<std::array<double, kWidthTerms>, kWidthTerms> curvature{};
    std::array<double, kWidthTerms> step{};
    for (std::size_t a = 0; a < kWidthTerms; ++a) {
      curvature[a][a] = kRidges[a];
      step[a] = kRidges[a] * (prior.weights[a] - width.weights[a]);
    }
    for (std::size_t i = 0; i < misses.size(); ++i) {
      const Width::Terms& terms = misses[i].terms;
      const double excess = targets[i] - log_reach(width, terms);
      const double weight = 0.5 / std::max(kSmoothing, std::abs(excess));
      for (std::size_t a = 0; a < kWidthTerms; ++a) {
        step[a] += (weight * excess + share - 0.5) * terms[a];
        for (std::size_t b = 0; b <= a; ++b) curvature[a][b] += weight * terms[a] * terms[b];
      }
    }
    system.factor(kWidthTerms, [&](std::size_t a, std::size_t b) { return curvature[b][a]; });
    system.solve(step);
    // Any multiple under 2 still goes downhill, and it gets there sooner.
    for (std::size_t a = 0; a < kWidthTerms; ++a) width.weights[a] += 1.8 * step[a];
  }
  return width;
}

}  // namespace

Width::Terms Width::terms(double variance, std::array<double, 2> others, double centre,
                          const Warp& warp) {
  constexpr double kFarthest = 3;
  // Noise that is even in a column's own units is uneven in its scores.
  constexpr double kAround = 0.2;
  const double stretch = (warp.value(centre + kAround) - warp.value(centre - kAround)) /
                         (2 * kAround * warp.summary().unit);
  variance += kLeastMiss * kLeastMiss;
  const auto log_root = [](double x) { return static_cast<float>(elementary::log(x) / 2); };
  const auto relative = [&](double other) { return log_root(0.01 + other / variance); };
  return {1,
          log_root(variance),
          relative(others[0]),
          relative(others[1]),
          static_cast<float>(std::clamp(centre, -kFarthest, kFarthest)),
          log_root(std::clamp(stretch * stretch, 1e-2, 1e2))};
}

double Width::reach(const Terms& terms) const {
  constexpr double kFullyBeyond = 0.3;
  const double fitted = elementary::exp(log_reach(*this, terms));
  const double beyond = std::clamp((terms[1] - hardest) / kFullyBeyond, 0.0, 1.0);
  if (beyond == 0) return fitted;
  return fitted + beyond * std::max(0.0, plain_reach(elementary::exp(2 * terms[1])) - fitted);
}

std::vector<Width> fit_widths(std::span<const Miss> misses, std::size_t columns, RowNumber rows) {
  constexpr std::size_t kMostShared = 8000;
  std::vector<Miss> some(std::min(misses.size(), kMostShared));
  for (std::size_t i = 0; i < some.size(); ++i)
    some[i] = misses[sample_place(i, some.size(), misses.size())];
  const Width pooled = fit_quantile(some, {});

  std::vector<Width> widths(columns);
  parallel_for(columns, 64 * divide_up(misses.size(), columns), [&](std::size_t j) {
    const auto start_of = [&](std::size_t column) {
      return std::ranges::lower_bound(misses, column, {}, &Miss::column);
    };
    const std::span<const Miss> own(start_of(j), start_of(j + 1));
    widths[j] = fit_quantile(own, pooled);
    // A tiny table has too few hidden cells to show how little its models know.
    constexpr double kFewRows = 8;
    widths[j].weights[0] += elementary::log(1 + kFewRows / static_cast<double>(rows + 1));
    std::vector<float> seen;
    for (const Miss& miss : own) seen.push_back(miss.terms[1]);
    std::ranges::sort(seen);
    if (!seen.empty()) widths[j].hardest = seen[seen.size() * 99 / 100];
  });
  return widths;
}

}  // namespace kinfill::learn
