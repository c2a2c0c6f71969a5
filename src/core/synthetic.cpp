#include "core/synthetic.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kClusters = 12;
constexpr std::size_t kMaxFactors = 16;
constexpr double kClusterSpread = 2.0;
constexpr double kNoise = 0.2;

}  // namespace

SyntheticTable::SyntheticTable(std::size_t columns, double gap_rate, std::uint64_t seed)
    : seed_(seed),
      factors_(std::min(kMaxFactors, 1 + static_cast<std::size_t>(std::sqrt(columns)))),
      columns_(columns),
      centres_(kClusters * factors_),
      loadings_(columns * factors_) {
  Random random(seed, ~std::uint64_t{0});
  for (double& centre : centres_) centre = kClusterSpread * random.bell();
  const double to_unit_variance =
      1 / std::sqrt(static_cast<double>(factors_) * (1 + kClusterSpread * kClusterSpread));
  for (double& loading : loadings_) loading = to_unit_variance * random.bell();

  // Columns stray from the gap rate in opposite pairs, which keeps its mean.
  double stray = 0;
  for (std::size_t j = 0; j < columns; ++j) {
    const double room = j + 1 < columns ? std::min(gap_rate, 1 - gap_rate) : 0;
    stray = j % 2 == 0 ? 0.8 * room * random.uniform() : -stray;
    columns_[j] = {100 * random.uniform(), 5 + 10 * random.uniform(), gap_rate + stray};
  }
}

void SyntheticTable::make(RowNumber first_row, TableSpan block) const {
  parallel_for(block.rows, block.columns, [&](std::size_t row) {
    Random random(seed_, first_row + row);
    const double* centre = &centres_[random.next() % kClusters * factors_];
    std::array<double, kMaxFactors> hidden{};
    for (std::size_t f = 0; f < factors_; ++f) hidden[f] = centre[f] + random.bell();

    for (std::size_t j = 0; j < block.columns; ++j) {
      const double* loading = &loadings_[j * factors_];
      const double value =
          std::inner_product(loading, loading + factors_, hidden.begin(), kNoise * random.bell());
      const Column& column = columns_[j];
      block[row][j] =
          random.uniform() < column.gap_rate ? kGap : column.offset + column.scale * value;
    }
  });
}

}  // namespace kinfill
