#include "series/weights.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace kinfill::series {
namespace {

/// Minimises the squared error plus `pull` times the squared distance from `prior`.
Terms::Values ridge(const Products& products, const Terms::Values& prior, double pull) {
  const auto entry = [&](std::size_t a, std::size_t b) {
    // The floor keeps the system solvable where terms are equal, and misses are zero.
    return products.sums[a][b] + (a == b ? pull + 1e-9 * products.sums[a][a] : 0);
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

std::vector<Weights> fit_weights(std::span<const ColumnProducts> columns, std::size_t fold) {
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
      pooled.add(scaled[j], 1);
    }
    const Terms::Values of_strip = ridge(pooled, {}, kPullToLine);
    for (std::size_t j = 0; j < columns.size(); ++j)
      weights[j][kind] = ridge(scaled[j], of_strip, kPullToStrip);
  });
  return weights;
}

}  // namespace kinfill::series
