#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "learn/encoding.hpp"
#include "learn/prediction.hpp"

namespace kinfill::learn {

/// What is known of one gap's distribution, from which its interval and its draws follow.
///
/// A number's draw starts from a *base* distribution, which gives it its shape and its ties to the
/// row's other gaps. That is the mixtures' or, if there are none, the donors'. It is then moved and
/// scaled, as the fill knows more than the base does. But that would blur a *heap* of equal values,
/// such as zeros. So in a column that has heaps, a draw is a donor's value, and the base only ties
/// it to the other gaps.
struct Forecast {
  /// A donor, or a level that no donor has.
  struct Option {
    static constexpr std::uint32_t kNoDonor = UINT32_MAX;

    float value = 0;  ///< A level's code, or a score.
    float chance = 0;
    std::uint32_t donor = kNoDonor;  ///< The low bits of its number.
  };
  struct Heap {
    float bias = 0;   ///< How far `mean` usually lies above the donors' mean.
    float ratio = 1;  ///< Its mean squared miss, over the donors' variance.
  };
  /// In a series, a share of a draw's noise may last for each of these numbers of steps. The rest
  /// is the row's own.
  static constexpr std::array kSpans{3.0, 7.0, 25.0, 145.0};
  using Persistence = std::array<float, kSpans.size()>;

  /// It is at most `margin` times the width of `plausible` outside that.
  [[nodiscard]] double value_at(double score, const Warp& warp, double margin) const;
  /// For a number.
  [[nodiscard]] std::array<double, 2> interval(const Warp& warp) const;
  /// Makes the draws come from these donors. Those of a level share its chance.
  void take_donors(std::vector<Option> donors, Role role, bool is_wide);
  /// For a category.
  [[nodiscard]] double chance_of(std::uint32_t level) const;
  /// For a category: gives this share of all the chances to one level.
  void favour(std::uint32_t level, float share);

  std::uint32_t column = 0;  ///< The model's.
  // For a number, in scores.
  float centre = 0;
  float reach = 0;
  float base_mean = 0;
  float base_deviation = 1;
  float mean = 0;   ///< Where `base_mean` is moved to,
  float scale = 1;  ///< and what a distance from it is multiplied by.
  /// The base is far too wide to show the shape, so a normal distribution takes its place.
  bool is_normal = false;
  std::optional<Heap> heap{};
  Persistence persistence{};
  /// The range of the donors' values and the centre's. Where a column's values lie in clumps, a
  /// small step in score would otherwise cross to another.
  std::array<double, 2> plausible{-kInfinity, kInfinity};
  double outside = kGap;          ///< The fill, if a series has taken it beyond the column's range.
  std::vector<Option> options{};  ///< In a narrow table, in order of value.
};

/// It has none for a column that does not vary.
struct RowForecast {
  /// Null if it has none for the column.
  [[nodiscard]] Forecast* find(std::uint32_t column) {
    const auto found = std::ranges::lower_bound(gaps, column, {}, &Forecast::column);
    return found != gaps.end() && found->column == column ? &*found : nullptr;
  }

  std::vector<Forecast> gaps;  ///< In order of columns.
  double time = kGap;          ///< For a series, in its usual steps.
};

}  // namespace kinfill::learn
