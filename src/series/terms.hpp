#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "series/position.hpp"
#include "series/strip.hpp"

namespace kinfill::series {

/// A gap's estimate is the straight line between its neighbours plus a weighted sum of *terms*.
///
/// Each *window* of rows nearby gives three: how far its mean anomaly is from the line's, and what
/// the row's other cells, against their means there, say by the slopes of levels and of changes.
struct Terms {
  enum Window : std::uint8_t {
    kAdjacent,   ///< The last value and the next, as the line weighs them.
    kNearest,    ///< The nearer of those.
    kSecond,     ///< The ones beyond those.
    kFew,        ///< Six on each side.
    kAll,        ///< All within reach.
    kSamePhase,  ///< Those of them at the same hour, if that is the shortest cycle.
    kNone,       ///< No rows, and so no anomaly.
    kWindows
  };
  /// The last is how far the cycles bend from that line. Its weight is 1 more than is fitted.
  static constexpr std::size_t kCount = 3 * kWindows + 1;
  using Values = std::array<float, kCount>;

  /// It stays within the column's range, or else the neighbours'.
  [[nodiscard]] Estimate estimate(const Values& weights) const;

  Values values;  ///< In scores.
  double line;    ///< In the column's own units, as are the next three.
  double unit;
  double lowest;
  double highest;
  GapKind kind;
};

/// A strip's columns over a whole timeline, ready for their gaps' terms to be found.
class Anomalies {
 public:
  /// Both must outlive it.
  Anomalies(const Strip& strip, const Timeline& timeline, double step);

  /// One thread's means of finding terms.
  class Reader {
   public:
    explicit Reader(const Anomalies& anomalies);

    /// Takes up a row, as if these columns of the table were gaps too.
    void take(std::size_t row, std::span<const std::uint32_t> hidden);
    /// Its gaps, as places in the strip.
    [[nodiscard]] std::span<const std::uint32_t> gaps() const { return gaps_; }
    /// For the a-th of them, as if its column had no value in `run`, which has the row.
    [[nodiscard]] Terms terms(std::size_t a, Range run);

   private:
    void average_windows(const Neighbours& neighbours, float along);
    void add_mean(Terms::Window window, std::span<const LocalRow> rows, float weight);

    const Anomalies& all_;
    std::size_t row_ = 0;
    std::vector<std::uint32_t> gaps_;
    std::array<Relation::Lines, 2> lines_;
    std::vector<LocalRow> in_phase_;
    using Row = std::array<float, Strip::kWidest>;
    std::array<Row, Terms::kWindows> windows_{};
  };

 private:
  [[nodiscard]] std::span<const float> operator[](std::size_t row) const {
    return cells_.span().subspan(row * strip_.axes.size(), strip_.axes.size());
  }

  const Strip& strip_;
  const Timeline& timeline_;
  double step_;
  Buffer<float> cells_;  ///< A gap has what the rest of its row suggests.
  std::vector<std::vector<LocalRow>> observing_;
};

}  // namespace kinfill::series
