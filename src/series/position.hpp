#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "series/timeline.hpp"

namespace kinfill::series {

/// Gaps of a kind have their values about as far away, so one set of weights suits them all.
using GapKind = std::uint8_t;

/// Where a gap lies between the last value of its column and the next.
class Position {
 public:
  static constexpr std::array kDistances{1.5, 3.5, 12.5, 72.5};
  static constexpr std::size_t kKinds = 4 * (kDistances.size() + 1);

  Position(const Timeline& timeline, std::size_t row, const Neighbours& neighbours, double step) {
    const double time = timeline.time(row);
    const double since =
        neighbours.before.empty() ? kInfinity : time - timeline.time(neighbours.before.back());
    const double until =
        neighbours.after.empty() ? kInfinity : timeline.time(neighbours.after.front()) - time;
    along_ = since == until ? 0.5 : since == kInfinity ? 1 : since / (since + until);
    near_ = std::min(since, until) / step;
    far_ = std::max(since, until) / step;
  }

  /// The next value's weight in a straight line, from 0 to 1.
  [[nodiscard]] double along() const { return along_; }
  /// `is_informed` says that there is more to go by: other cells of the row that tell much of a
  /// number, or the same level on both sides.
  [[nodiscard]] GapKind kind(bool is_informed) const {
    const auto distance = std::ranges::lower_bound(kDistances, near_) - kDistances.begin();
    const bool is_lopsided = far_ > 3 * near_ + 1;
    return static_cast<GapKind>(4 * distance + (is_lopsided ? 2 : 0) + (is_informed ? 1 : 0));
  }
  /// Its place in kDistances, or the next.
  [[nodiscard]] static std::size_t distance_of(GapKind kind) { return kind / 4; }
  /// The kind that differs from this one only in its distance.
  [[nodiscard]] static GapKind at(GapKind kind, std::size_t distance) {
    return static_cast<GapKind>(4 * distance + kind % 4);
  }
  /// That of a single gap which is as well informed.
  [[nodiscard]] static GapKind single(GapKind kind) { return kind % 2; }
  /// About how many rows in a run share the values that gaps of this kind go by.
  [[nodiscard]] static double rows_alike(GapKind kind) {
    return distance_of(kind) < kDistances.size() ? kDistances[distance_of(kind)]
                                                 : 2 * kDistances.back();
  }

 private:
  double along_;
  double near_;  ///< In steps.
  double far_;
};

template <class T>
using ByKind = std::array<T, Position::kKinds>;

/// What a gap's series says of it.
struct Estimate {
  double value = kGap;  ///< A number or a category's cell. NaN if it has nothing to say.
  GapKind kind = 0;
  double linear = 0;  ///< For a number: what the row's other cells and its time alone suggest.
};

/// For a category: the nearer of the two levels.
[[nodiscard]] inline Estimate nearest_level(const Timeline& timeline, std::size_t row,
                                            std::size_t column, const Neighbours& neighbours,
                                            double step) {
  const auto& [before, after] = neighbours;
  const double last = before.empty() ? kGap : timeline.cell(before.back(), column);
  const double next = after.empty() ? kGap : timeline.cell(after.front(), column);
  const Position position(timeline, row, neighbours, step);
  return {position.along() <= 0.5 ? last : next, position.kind(last == next)};
}

}  // namespace kinfill::series
