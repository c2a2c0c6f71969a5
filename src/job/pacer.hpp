#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/select.hpp"
#include "core/stopwatch.hpp"
#include "job/job.hpp"

namespace kinfill::job {

/// Says how many queries a rank fills at a stretch. A stop loses the piece in hand, so pieces must
/// be short; but the more queries a piece has, the more alike are those that get searched together.
/// So they start small, and grow with the work that is already safe.
class Pacer {
 public:
  /// The most work that a stop may lose, as a share of the time between checkpoints.
  static constexpr double kShareAtRisk = 0.75;

  Pacer(const Shape& shape, double checkpoint_seconds)
      : longest_(std::clamp(kShareAtRisk * checkpoint_seconds, 1e-3, kLongestSeconds)),
        // Until there is a measurement, assume that nothing can be skipped.
        queries_per_second_(
            kCellPairsPerSecond * static_cast<double>(shape.threads) /
            (static_cast<double>(shape.train_rows + 1) * static_cast<double>(shape.columns + 1))) {}

  /// Calls `fill(rows)` for each piece of a block with these `gaps`, in order, and times it.
  template <class Fill>
  void in_pieces(const GapMask& gaps, const Fill& fill) {
    const std::vector<LocalRow> queries = rows_with_gaps(gaps, 1, kMaxColumns);
    Range unfilled{0, queries.size()};
    for (Range rest{0, gaps.rows()}; !rest.empty();) {
      const Stopwatch watch;
      const Range taken = unfilled.take(next(unfilled.size()));
      fill(rest.take(unfilled.empty() ? rest.size() : queries[taken.end] - rest.begin));
      note(taken.size(), watch.seconds());
    }
  }

 private:
  /// How many of `left` queries to take next.
  [[nodiscard]] std::uint64_t next(std::uint64_t left) const {
    const bool first = queries_ == 0;
    const double seconds = first ? kFirstSeconds : std::max(1.0, kGrowth * seconds_);
    // A guess, or the speed of a few easy queries, is trusted only so far.
    const double trusted = first ? kFirstShare * static_cast<double>(left) : kTrust * queries_;
    const double count =
        std::max(kFewest, std::min(trusted, queries_per_second_ * std::min(seconds, longest_)));
    return static_cast<double>(left) < 1.3 * count ? left : static_cast<std::uint64_t>(count);
  }

  void note(std::uint64_t queries, double seconds) {
    if (queries == 0) return;
    queries_ += static_cast<double>(queries);
    seconds_ += seconds;
    queries_per_second_ = static_cast<double>(queries) / std::max(seconds, 1e-6);
  }

  static constexpr double kCellPairsPerSecond = 5e10;
  static constexpr double kFirstSeconds = 0.25;
  static constexpr double kFirstShare = 0.03;
  static constexpr double kLongestSeconds = 45;
  static constexpr double kGrowth = 8;
  static constexpr double kTrust = 32;
  static constexpr double kFewest = 64;

  double longest_;
  double queries_per_second_;
  double queries_ = 0;
  double seconds_ = 0;
};

}  // namespace kinfill::job
