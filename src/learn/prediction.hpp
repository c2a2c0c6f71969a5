#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/table.hpp"

namespace kinfill::learn {

/// What predicts a gap. A fill blends them.
enum Source : std::uint8_t {
  kMean,     ///< The column's mean, or its levels' shares.
  kLinear,   ///< The linear regression.
  kMixture,  ///< The mixtures of normal distributions.
  kKriging,  ///< A Gaussian process on the donors' values.
  /// For numbers, the same process on the donors' scores, which outliers sway less. For levels, the
  /// donors' plain vote. But if the row has twins, it is their mean or their vote.
  kRobustKriging,
  kSources
};
using BySource = std::array<double, kSources>;

/// What each source predicts for one gap.
struct Prediction {
  struct Entry {
    std::uint32_t level = 0;
    BySource values{};  ///< The number, or the level's probability.
  };

  /// For a number, the distribution of its score. The mean is NaN if nothing is known.
  struct Scores {
    double mean = kGap;
    double variance = 1;
  };

  /// One for a number. For a category, one for each level that any source gives a chance.
  std::vector<Entry> entries;
  /// A *twin* is a donor that agrees with the row wherever both have values, in too many to do so
  /// by chance. Such gaps are blended apart from the others, as a twin may well settle the matter.
  bool has_twins = false;
  bool trusts_mixtures = true;
  Scores of_mixtures{};
  Scores of_donors{};
  std::array<double, 2> donors_range{};  ///< The lowest score and the highest, if they are many.

  /// What draws start from.
  [[nodiscard]] Scores base() const {
    return !is_gap(of_mixtures.mean) ? of_mixtures
           : !is_gap(of_donors.mean) ? of_donors
                                     : Scores{0};
  }

  /// For a gap at which the mixtures cannot be trusted.
  void replace_mixture() {
    trusts_mixtures = false;
    for (Entry& entry : entries) entry.values[kMixture] = entry.values[kKriging];
  }

  BySource& of_level(std::uint32_t level) {
    const auto found = std::ranges::find(entries, level, &Entry::level);
    return (found != entries.end() ? *found : entries.emplace_back(Entry{level})).values;
  }
};

/// A hidden cell of a held-out row, and what the sources made of it.
struct Outcome {
  std::uint32_t column;
  std::uint32_t half;  ///< Of the held-out rows: 0 or 1.
  double truth;
  Prediction prediction;
};

}  // namespace kinfill::learn
