#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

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

  /// One for a number. For a category, one for each level that any source gives a chance.
  std::vector<Entry> entries;
  /// A *twin* is a donor that agrees with the row wherever both have values, in too many to do so
  /// by chance. Such gaps are blended apart from the others, as a twin may well settle the matter.
  bool has_twins = false;

  /// For a gap at which the mixtures cannot be trusted.
  void replace_mixture() {
    for (Entry& entry : entries) entry.values[kMixture] = entry.values[kKriging];
  }

  BySource& of_level(std::uint32_t level) {
    const auto found = std::ranges::find(entries, level, &Entry::level);
    return (found != entries.end() ? *found : entries.emplace_back(Entry{level})).values;
  }
};

}  // namespace kinfill::learn
