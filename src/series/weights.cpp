#include "series/weights.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace kinfill::series {
namespace {

/// Minimises the squared error plus `pull` times the squared distance from `prior`.
Terms::Values ridge(const Products& products, const Terms::Values& prior, double pull) {
  // Terms that are far larger than the misses would escape that pull, so each is also drawn towards
  // zero, as if by this many cells.
  constexpr double kCaution = 3;
  const auto entry = [&](std::size_t a, std::size_t b) {
    return products.sums[a][b] +
           (a == b ? pull + kCaution * products.sums[a][a] / (products.cells + 1) : 0);
  };
  Cholesky system;
  system.factor(Terms::kCount, entry);
  std::array<double, Terms::kCount> solution{};
  for (std::size_t a = 0; a < Terms::kCount; ++a)
    solution[a] = products.sums[a].back() + pull * prior[a];
  system.solve(solution);
  Terms::Values weights{};
  std::ranges::transform(solution, weights.begin(), [](double x) { return static_cast<float>(x); });
  return weights;
}

/// It leaves out `fold`, if there is one of that number.
std::vector<Weights> fit_without(std::span<const ColumnProducts> columns, std::size_t fold) {
  // In independent cells.
  constexpr double kPullToLine = 60;
  constexpr double kPullToStrip = 100;
  std::vector<Weights> weights(columns.size());
  parallel_pieces(Position::kKinds, 1, [&](Range one) {
    const auto kind = static_cast<GapKind>(one.begin);
    // Each column's sums are scaled so that every independent cell adds about 1 to its misses.
    std::vector<Products> scaled(columns.size());
    Products pooled;
    for (std::size_t j = 0; j < columns.size(); ++j) {
      Products own;
      for (std::size_t f = 0; f < Sample::kFolds; ++f) {
        if (f != fold) own.add(columns[j].by_fold[f][kind], 1);
      }
      const double runs = static_cast<double>(columns[j].rows) / Position::rows_alike(kind);
      const double independent = own.cells * runs / (own.cells + runs + 1);
      scaled[j].add(own, independent / (own.sums.back().back() + 1e-12 * (own.cells + 1)));
      scaled[j].cells = independent;
      pooled.add(scaled[j], 1);
    }
    const Terms::Values of_strip = ridge(pooled, {}, kPullToLine);
    for (std::size_t j = 0; j < columns.size(); ++j)
      weights[j][kind] = ridge(scaled[j], of_strip, kPullToStrip);
  });
  return weights;
}

}  // namespace

void Products::add(const Terms::Values& terms, double miss) {
  std::array<double, kSize> values{};
  std::ranges::copy(terms, values.begin());
  values.back() = miss;
  ++cells;
  for (std::size_t a = 0; a < kSize; ++a) {
    for (std::size_t b = a; b < kSize; ++b) sums[a][b] += values[a] * values[b];
  }
}

void Products::add(const Products& other, double factor) {
  cells += other.cells;
  for (std::size_t a = 0; a < kSize; ++a) {
    for (std::size_t b = a; b < kSize; ++b) sums[a][b] += factor * other.sums[a][b];
  }
}

ColumnProducts::ColumnProducts(MessageReader& reader)
    : rows(reader.get<std::uint64_t>()), by_fold(reader.get_vector<ByKind<Products>>()) {}

void ColumnProducts::save(MessageWriter& writer) const {
  writer.put(rows);
  writer.put_array(by_fold);
}

FittedWeights fit_weights(std::span<const ColumnProducts> columns) {
  FittedWeights fitted{fit_without(columns, Sample::kFolds), {}};
  for (std::size_t fold = 0; fold < Sample::kFolds; ++fold)
    fitted.without_fold[fold] = fit_without(columns, fold);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (GapKind kind = 0; kind < Position::kKinds; ++kind) {
      // The slope of the misses against what the weights make of them.
      double products = 0;
      double squares = 1e-300;
      for (std::size_t fold = 0; fold < Sample::kFolds; ++fold) {
        const Terms::Values& w = fitted.without_fold[fold][j][kind];
        const auto& sums = columns[j].by_fold[fold][kind].sums;
        for (std::size_t a = 0; a < Terms::kCount; ++a) {
          products += w[a] * sums[a].back();
          for (std::size_t b = a; b < Terms::kCount; ++b)
            squares += (a == b ? 1 : 2) * sums[a][b] * w[a] * w[b];
        }
      }
      const auto scale = [factor = static_cast<float>(std::clamp(products / squares, 0.0, 1.0))](
                             Terms::Values& weights) {
        for (float& weight : weights) weight *= factor;
      };
      scale(fitted.of_all[j][kind]);
      for (std::vector<Weights>& blind : fitted.without_fold) scale(blind[j][kind]);
    }
  }
  return fitted;
}

}  // namespace kinfill::series
