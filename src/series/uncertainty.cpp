#include "series/uncertainty.hpp"

#include <algorithm>
#include <cmath>

namespace kinfill::series {
namespace {

using learn::Forecast;

/// A row with nothing but its time says only that a score is about zero.
double score_by_row(double by_row, const learn::Warp& warp) {
  return is_gap(by_row) ? 0 : warp.score(by_row);
}

learn::Width::Terms width_terms(const Uncertainty::Errors& errors, const learn::Warp& warp,
                                const Estimate& estimate, double by_row, double fill) {
  const double centre = warp.score(fill);
  const auto square = [&](double score) { return (score - centre) * (score - centre); };
  return learn::Width::terms(
      errors.of_fill, {square(warp.score(estimate.value)), square(score_by_row(by_row, warp))},
      centre, warp);
}

/// What a gap's error has beyond that of a nearer gap is taken to last as far as the distance does.
Forecast::Persistence persistence_of(const ByKind<Uncertainty::Errors>& errors, GapKind kind) {
  const double whole = errors[kind].of_fill;
  const std::size_t furthest = std::min(Position::distance_of(kind), Forecast::kSpans.size() - 1);
  Forecast::Persistence shares{};
  double reached = std::min(whole, errors[Position::single(kind)].of_fill);
  for (std::size_t distance = 0; distance <= furthest; ++distance) {
    const double own = distance == furthest ? whole : errors[Position::at(kind, distance)].of_fill;
    const double next = std::clamp(own, reached, whole);
    shares[distance] = static_cast<float>((next - reached) / whole);
    reached = next;
  }
  return shares;
}

}  // namespace

void Uncertainty::revise(Forecast& forecast, const learn::Margin& margin, const Estimate& estimate,
                         double by_row, const Blend& blend, double fill) const {
  if (is_gap(estimate.value)) return;
  const Errors& own = errors[estimate.kind];
  if (!is_number(margin.role)) {
    // With no row to go by, the blend does not say how far the nearer level can be trusted.
    const double trust =
        is_gap(by_row) ? 1 - std::min(1.0, own.of_fill / own.of_row) : 1 - blend.towards_row;
    forecast.persistence = persistence_of(errors, estimate.kind);
    return forecast.favour(category_level(estimate.value), static_cast<float>(trust));
  }
  const learn::Warp& warp = margin.warp;
  const double shrinkage = std::sqrt(own.of_fill / own.of_row);
  forecast.centre = static_cast<float>(warp.score(fill));
  forecast.reach = static_cast<float>(width.reach(width_terms(own, warp, estimate, by_row, fill)));
  forecast.mean = static_cast<float>(
      forecast.centre + std::min(shrinkage, 1.0) * (forecast.mean - score_by_row(by_row, warp)));
  forecast.plausible = Forecast().plausible;
  forecast.scale *= static_cast<float>(shrinkage);
  if (forecast.heap) forecast.heap->ratio *= static_cast<float>(shrinkage * shrinkage);
  forecast.persistence = persistence_of(errors, estimate.kind);
  if (fill < warp.lowest() || fill > warp.highest()) {
    forecast.outside = fill;
    forecast.heap.reset();
  }
}

std::vector<Uncertainty> measure_uncertainty(std::span<const Outcome> outcomes,
                                             std::span<const double> fills,
                                             const learn::Encoding& encoding) {
  struct Sums {
    double cells = 0;
    double of_fill = 0;
    double of_row = 0;

    void add(const Sums& other) {
      *this = {cells + other.cells, of_fill + other.of_fill, of_row + other.of_row};
    }
  };
  std::vector<ByKind<Sums>> sums(encoding.columns());
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const Outcome& cell = outcomes[i];
    const learn::Margin& margin = encoding[cell.column];
    if (is_gap(cell.estimate.value) || !margin.varies()) continue;
    const auto loss_of = [&](double value) {
      if (!is_number(margin.role))
        return is_gap(value) ? 1 - margin.shares[0] : value == cell.truth ? 0 : 1;
      const double miss = score_by_row(value, margin.warp) - margin.warp.score(cell.truth);
      return miss * miss;
    };
    sums[cell.column][cell.estimate.kind].add({1, loss_of(fills[i]), loss_of(cell.by_row)});
  }

  std::vector<Uncertainty> all(sums.size());
  for (std::size_t j = 0; j < sums.size(); ++j) {
    for (GapKind kind = 0; kind < Position::kKinds; ++kind) {
      // A kind with too few cells takes in those that are ever further from it in distance.
      constexpr double kFewestCells = 12;
      constexpr double kLeastError = 1e-14;
      Sums own = sums[j][kind];
      for (std::size_t apart = 0; own.cells < kFewestCells && apart < Position::kKinds; ++apart) {
        for (GapKind other = 0; other < Position::kKinds; ++other) {
          const auto [near, far] =
              std::minmax({Position::distance_of(kind), Position::distance_of(other)});
          if (other != kind && far - near == apart) own.add(sums[j][other]);
        }
      }
      if (own.cells > 0)
        all[j].errors[kind] = {own.of_fill / own.cells + kLeastError,
                               own.of_row / own.cells + kLeastError};
    }
  }

  std::vector<learn::Miss> misses;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const Outcome& cell = outcomes[i];
    const learn::Warp& warp = encoding[cell.column].warp;
    if (is_gap(cell.estimate.value) || !warp.varies()) continue;
    misses.push_back({cell.column,
                      static_cast<float>(std::abs(warp.score(cell.truth) - warp.score(fills[i]))),
                      width_terms(all[cell.column].errors[cell.estimate.kind], warp, cell.estimate,
                                  cell.by_row, fills[i])});
  }
  const std::vector widths = learn::fit_widths(misses, all.size(), encoding.rows());
  for (std::size_t j = 0; j < all.size(); ++j) all[j].width = widths[j];
  return all;
}

}  // namespace kinfill::series
