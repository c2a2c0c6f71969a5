// The ridge is the slopes' precision over the noise's. Both are re-estimated in turn with the
// slopes, by MacKay's rules for the evidence.

#include "method/bayesian_ridge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "method/cholesky.hpp"
#include "method/dot.hpp"

namespace kinfill {

std::vector<double> fit_bayesian_ridge(TableView scatter, double rows, std::size_t target) {
  constexpr std::size_t kMostPasses = 300;
  constexpr double kSettled = 1e-3;  // The sum of the slopes' changes.
  constexpr double kPrior = 2e-6;    // Twice the shape and the rate of each precision's.
  constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  const std::size_t size = scatter.rows - 1;
  const auto column_at = [&](std::size_t i) { return i < target ? i : i + 1; };
  std::vector<double> products(scatter[target].begin(), scatter[target].end());
  products.erase(products.begin() + static_cast<std::ptrdiff_t>(target));
  const double squares = scatter[target][target];

  Cholesky system;
  std::vector<double> slopes;
  const auto solve = [&](double ridge) {
    system.factor(size, [&](std::size_t i, std::size_t j) {
      const double entry = scatter[column_at(i)][column_at(j)];
      // If columns are exactly related, rounding could outweigh the ridge.
      return i == j ? entry + std::max(ridge, 16 * kEpsilon * entry) : entry;
    });
    slopes = products;
    system.solve(slopes);
  };
  double ridge = squares / rows + kEpsilon;
  std::vector<double> before;
  for (std::size_t pass = 0; pass < kMostPasses; ++pass) {
    solve(ridge);
    const double length = dot(slopes, slopes);
    const double misses = std::max(0.0, squares - dot(slopes, products) - ridge * length);
    const double effective_slopes =
        std::clamp(static_cast<double>(size) - ridge * system.trace_of_inverse(), 0.0, rows);
    ridge = (effective_slopes + kPrior) / (length + kPrior) * (misses + kPrior) /
            (rows - effective_slopes + kPrior);
    double change = 0;
    for (std::size_t i = 0; i < before.size(); ++i) change += std::abs(slopes[i] - before[i]);
    if (pass > 0 && change < kSettled) break;
    before = slopes;
  }
  solve(ridge);
  slopes.insert(slopes.begin() + static_cast<std::ptrdiff_t>(target), 0);
  return slopes;
}

}  // namespace kinfill
