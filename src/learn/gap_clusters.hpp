#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "learn/kernels/neighbourhood.hpp"

namespace kinfill::learn {

/// How many of a real gap's nearest rows have that gap too.
///
/// If a subject has several rows and lacks a value in all, its gaps have no near donors. But a
/// hidden cell would have the subject's other rows, so a trial passes over as many of its own
/// nearest.
class GapClusters {
 public:
  /// How many of each column's real gaps are looked at.
  static constexpr std::size_t kProbes = 32;

  explicit GapClusters(std::size_t columns) : sizes_(columns) {}

  /// Takes the counts for a column's probes, unless chance explains them at this share of gaps.
  void set(std::size_t column, std::span<const std::uint64_t> counts, double gap_share) {
    const auto found = static_cast<double>(
        std::ranges::count_if(counts, [](std::uint64_t count) { return count > 0; }));
    const double by_chance = gap_share * static_cast<double>(counts.size());
    sizes_[column].clear();
    if (found > 1 + by_chance + 3 * std::sqrt(by_chance * (1 - gap_share)))
      sizes_[column].assign(counts.begin(), counts.end());
  }

  /// How many donors a trial of this row passes over. A real gap whose cluster fills its pool is
  /// searched for again, and may then find near donors after all.
  [[nodiscard]] std::size_t size_for(std::size_t column, std::uint64_t row) const {
    const std::vector<std::uint64_t>& sizes = sizes_[column];
    const std::size_t size = sizes.empty() ? 0 : sizes[Random(row, column).next() % sizes.size()];
    return size + 2 * kLanes < kMostPooled ? size : 0;
  }

  /// Whether most of a column's gaps are in clusters.
  [[nodiscard]] bool are_usual_in(std::size_t column) const {
    return 4 * static_cast<std::size_t>(std::ranges::count(sizes_[column], 0)) <
           sizes_[column].size();
  }

 private:
  std::vector<std::vector<std::uint64_t>> sizes_;
};

}  // namespace kinfill::learn
