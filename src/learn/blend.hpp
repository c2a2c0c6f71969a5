#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/encoding.hpp"
#include "learn/prediction.hpp"

namespace kinfill::learn {

/// The sources' weights in a fill. They are not negative, and add up to 1.
using Blend = BySource;
/// A column has one of these for gaps without twins, and then one for those with.
template <class T>
using ByTwins = std::array<T, 2>;

[[nodiscard]] double blended(const BySource& values, const Blend& blend);
/// A number, or a category's cell.
[[nodiscard]] double blended(const Prediction& prediction, const Blend& blend,
                             const Margin& margin);

/// Keeps a fill within its column's range, and rounds it if the column calls for that.
[[nodiscard]] double finished(double fill, const Margin& margin, const Options& options);

/// Sums of products of the sources' misses in one column, from which any blend's error follows.
/// They are whole numbers, so the order of adding does not matter.
struct MissProducts {
  std::uint64_t cells = 0;
  std::array<std::array<std::uint64_t, kSources>, kSources> sums{};  ///< In two's complement.

  void add(const Prediction& prediction, double truth, const Margin& margin);
  /// For a number, whose misses are measured in `unit`.
  void add(const BySource& values, double truth, double unit);
  void operator+=(const MissProducts& other);

 private:
  void add_misses(const BySource& values, double right, double unit);
};

/// For each column, the blend with the least squared error, drawn towards the one that is best over
/// all columns of its kind.
[[nodiscard]] std::vector<ByTwins<Blend>> fit_blends(
    std::span<const ByTwins<MissProducts>> by_column, const Encoding& encoding);

}  // namespace kinfill::learn
