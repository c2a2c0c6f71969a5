#include "series/blend.hpp"

#include <algorithm>

namespace kinfill::series {
namespace {

/// Of the two terms of a Blend, and then the estimate's miss.
struct BlendSums {
  using Triple = std::array<double, 3>;

  void add(const Triple& values) {
    ++cells;
    for (std::size_t a = 0; a < values.size(); ++a) {
      for (std::size_t b = 0; b < values.size(); ++b) sums[a][b] += values[a] * values[b];
    }
  }
  /// So that each cell adds about 1 to the misses of the better model.
  void add_scaled(const BlendSums& other) {
    const auto& [first, second, misses] = other.sums;
    cells += other.cells;
    const double of_row = misses[2] - 2 * misses[0] + first[0];
    const double unit = std::max(std::min(misses[2], of_row), 1e-6 * (first[0] + second[1]));
    for (std::size_t a = 0; a < sums.size() && unit > 0; ++a) {
      for (std::size_t b = 0; b < sums.size(); ++b)
        sums[a][b] += other.sums[a][b] / unit * other.cells;
    }
  }
  /// Of scaled sums.
  [[nodiscard]] Blend best(Blend prior) const {
    constexpr int kSweeps = 60;
    constexpr double kPull = 12;  // In cells.
    const std::array<double, 2> start{prior.towards_row, prior.beyond_linear};
    // A term that is far larger than the misses can do much harm and little good, so it is also
    // drawn towards the better model alone.
    const std::array<double, 2> better{2 * sums[0][2] > sums[0][0] ? 1.0 : 0.0, 0};
    std::array weights = start;
    for (int sweep = 0; sweep < 2 * kSweeps; ++sweep) {
      const std::size_t a = sweep % 2;
      const double caution = kPull * std::max(0.0, sums[a][a] / (cells + 1e-9) - 2);
      const double slope =
          sums[a][2] - sums[a][1 - a] * weights[1 - a] + kPull * start[a] + caution * better[a];
      weights[a] = std::clamp(slope / (sums[a][a] + kPull + caution), 0.0, 1.0);
    }
    return {static_cast<float>(weights[0]), static_cast<float>(weights[1])};
  }

  double cells = 0;
  std::array<Triple, 3> sums{};
};

}  // namespace

double Blend::fill(Role role, const Estimate& estimate, double by_row) const {
  if (is_gap(estimate.value)) return by_row;
  if (is_gap(by_row)) return estimate.value;
  if (!is_number(role)) return towards_row < 0.5 ? estimate.value : by_row;
  return estimate.value + towards_row * (by_row - estimate.value) +
         beyond_linear * (by_row - estimate.linear);
}

std::vector<ByKind<Blend>> fit_blends(std::span<const Outcome> outcomes, const Roles& roles) {
  std::vector<ByKind<BlendSums>> own(roles.size());
  for (const auto& [column, row, truth, line, by_row, estimate, is_like_real] : outcomes) {
    if (is_gap(estimate.value) || is_gap(by_row)) continue;
    BlendSums& sums = own[column][estimate.kind];
    if (is_number(roles[column])) {
      sums.add({by_row - estimate.value, by_row - estimate.linear, truth - estimate.value});
    } else if (by_row != estimate.value) {
      sums.add({1, 0, truth == estimate.value ? 0 : truth == by_row ? 1 : 0.5});
    }
  }

  std::vector<ByKind<Blend>> blends(roles.size());
  for (GapKind kind = 0; kind < Position::kKinds; ++kind) {
    for (const bool numbers : {false, true}) {
      BlendSums pooled;
      for (std::size_t j = 0; j < roles.size(); ++j) {
        if (is_number(roles[j]) == numbers) pooled.add_scaled(own[j][kind]);
      }
      const Blend of_role = pooled.best({numbers && Position::rows_alike(kind) < 4 ? 0 : 0.5F, 0});
      for (std::size_t j = 0; j < roles.size(); ++j) {
        if (is_number(roles[j]) != numbers) continue;
        BlendSums scaled;
        scaled.add_scaled(own[j][kind]);
        blends[j][kind] = scaled.best(of_role);
      }
    }
  }
  return blends;
}

}  // namespace kinfill::series
