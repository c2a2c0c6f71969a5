#include "learn/blend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fixed_point.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"

namespace kinfill::learn {
namespace {

using Matrix = std::array<BySource, kSources>;
using MissSums = FixedPoint<32>;

/// The blend that is used where no cell could be hidden, and how many cells it is worth.
struct Prior {
  /// On a dozen rows the global models are no better than the donors, and one odd row sways them
  /// and the few hidden cells alike. So they come in only as the rows grow.
  Prior(RowNumber rows, bool twins) {
    constexpr Blend kUsual{0.1, 0.2, 0.25, 0.3, 0.15};
    constexpr Blend kDonorsAlone{0, 0, 0, 0.4, 0.6};
    constexpr Blend kWithTwins{0, 0, 0, 0.2, 0.8};
    const double trust = std::clamp((static_cast<double>(rows) - 10) / 20, 0.0, 1.0);
    for (std::size_t s = 0; s < kSources; ++s)
      blend[s] = twins ? kWithTwins[s] : trust * kUsual[s] + (1 - trust) * kDonorsAlone[s];
    cells = 12 / std::max(trust, 1e-6);
  }

  Blend blend{};
  double cells;
};

/// Minimises wᵀ `products` w + `pull` |w - `prior`|², by trading weight between pairs of sources.
Blend best_blend(Matrix products, const Blend& prior, double pull) {
  constexpr std::size_t kSweeps = 40;
  for (std::size_t a = 0; a < kSources; ++a) products[a][a] += pull;
  Blend blend = prior;
  for (std::size_t sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t a = 0; a < kSources; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        double slope = pull * (prior[b] - prior[a]);
        for (std::size_t c = 0; c < kSources; ++c)
          slope += (products[a][c] - products[b][c]) * blend[c];
        const double curvature = products[a][a] + products[b][b] - 2 * products[a][b];
        const double moved = std::clamp(slope / std::max(curvature, pull), -blend[b], blend[a]);
        blend[a] -= moved;
        blend[b] += moved;
      }
    }
  }
  return blend;
}

/// Drops the sources that hardly count. They gain next to nothing, and let outliers in.
Blend pruned(Blend blend) {
  constexpr double kLeastWeight = 0.03;
  std::ranges::replace_if(
      blend, [&](double weight) { return weight < kLeastWeight; }, 0);
  const double sum = std::accumulate(blend.begin(), blend.end(), 0.0);
  for (double& weight : blend) weight /= sum;
  return blend;
}

/// The products, scaled so that each cell adds about 1 for the source whose total is
/// `unit(totals)`.
template <class Unit>
Matrix per_cell(const MissProducts& misses, const Unit& unit) {
  BySource totals{};
  for (std::size_t a = 0; a < kSources; ++a) totals[a] = MissSums::value(misses.sums[a][a]);
  const auto cells = static_cast<double>(misses.cells);
  const double scale = cells / (unit(totals) + (cells + 1) * MissSums::value(4));
  Matrix products{};
  for (std::size_t a = 0; a < kSources; ++a) {
    for (std::size_t b = 0; b < kSources; ++b)
      products[a][b] = MissSums::value(misses.sums[a][b]) * scale;
  }
  return products;
}

}  // namespace

double blended(const BySource& values, const Blend& blend) {
  double change = 0;  // From one of the values, so that a large offset costs no digits.
  for (std::size_t s = 0; s < kSources; ++s) change += blend[s] * (values[s] - values[kMixture]);
  return values[kMixture] + change;
}

double blended(const Prediction& prediction, const Blend& blend, const Margin& margin) {
  const auto value_of = [&](const Prediction::Entry& entry) {
    return blended(entry.values, blend);
  };
  if (!is_number(margin.role))
    return category_cell(std::ranges::max(prediction.entries, {}, value_of).level);
  return value_of(prediction.entries[0]);
}

double finished(double fill, const Margin& margin, const Options& options) {
  if (!is_number(margin.role)) return fill;
  fill = std::clamp(fill, margin.warp.lowest(), margin.warp.highest());
  const bool rounds = margin.role == Role::rounded || (margin.is_whole && !options.no_round);
  return (rounds ? std::nearbyint(fill) : fill) + 0.0;
}

void MissProducts::add_misses(const BySource& values, double right, double unit) {
  // A cell that every source misses by far is an outlier, which tells little about any of them. It
  // counts only as one that the best had missed by kFarMiss.
  constexpr double kFarMiss = 5;
  constexpr double kLargestMiss = 256;
  const auto miss_of = [&](double value) { return std::abs(value - right); };
  unit = std::max(unit, miss_of(std::ranges::min(values, {}, miss_of)) / kFarMiss);
  BySource misses{};
  for (std::size_t s = 0; s < kSources; ++s)
    misses[s] = std::clamp((values[s] - right) / unit, -kLargestMiss, kLargestMiss);
  for (std::size_t a = 0; a < kSources; ++a) {
    for (std::size_t b = 0; b < kSources; ++b) sums[a][b] += MissSums::word(misses[a] * misses[b]);
  }
}

void MissProducts::add(const BySource& values, double truth, double unit) {
  ++cells;
  add_misses(values, truth, unit);
}

void MissProducts::add(const Prediction& prediction, double truth, const Margin& margin) {
  if (is_number(margin.role))
    return add(prediction.entries[0].values, truth, margin.warp.summary().unit);
  ++cells;
  const std::uint32_t right = category_level(truth);
  for (const auto& [level, values] : prediction.entries)
    add_misses(values, level == right ? 1 : 0, 1);
  if (std::ranges::count(prediction.entries, right, &Prediction::Entry::level) == 0)
    add_misses({}, 1, 1);
}

void MissProducts::operator+=(const MissProducts& other) {
  cells += other.cells;
  for (std::size_t a = 0; a < kSources; ++a) {
    for (std::size_t b = 0; b < kSources; ++b) sums[a][b] += other.sums[a][b];
  }
}

std::vector<ByTwins<Blend>> fit_blends(std::span<const ByTwins<MissProducts>> by_column,
                                       const Encoding& encoding) {
  std::vector<ByTwins<Blend>> blends(by_column.size());
  for (const bool twins : {false, true}) {
    const Prior prior(encoding.rows(), twins);
    const double pull_to_kind = std::max(25.0, prior.cells);
    for (const bool numbers : {false, true}) {
      std::vector<std::uint32_t> columns = numbers_below(by_column.size());
      std::erase_if(columns,
                    [&](std::uint32_t j) { return is_number(encoding[j].role) != numbers; });
      Matrix pooled{};
      for (const std::uint32_t j : columns) {
        // By the worst source, so that no column has more say than its cells.
        const Matrix own = per_cell(by_column[j][twins], std::ranges::max);
        for (std::size_t a = 0; a < kSources; ++a) {
          for (std::size_t b = 0; b < kSources; ++b) pooled[a][b] += own[a][b];
        }
      }
      const Blend of_kind = best_blend(pooled, prior.blend, prior.cells);
      parallel_for(columns.size(), 2048, [&](std::size_t i) {
        const MissProducts& own = by_column[columns[i]][twins];
        blends[columns[i]][twins] =
            pruned(best_blend(per_cell(own, std::ranges::min), of_kind, pull_to_kind));
      });
    }
  }
  return blends;
}

}  // namespace kinfill::learn
