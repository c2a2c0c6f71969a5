#pragma once

#include <algorithm>
#include <cstdint>

#include "pipeline/job.hpp"

namespace kinfill::pipeline {

/// Sizes a rank's blocks of rows. A stop loses the block in hand, so blocks must be short; but the
/// more queries a block has, the more alike are those that get searched together. So they start
/// small, and grow with the work that is already safe.
class Pacer {
 public:
  Pacer(const Shape& shape, std::uint64_t most_rows, double checkpoint_seconds)
      : most_rows_(static_cast<double>(most_rows)),
        longest_(std::clamp(checkpoint_seconds / 2, 1e-3, kLongestSeconds)),
        // Until there is a measurement, assume that nothing can be skipped.
        rows_per_second_(
            kCellPairsPerSecond * static_cast<double>(shape.threads) /
            (static_cast<double>(shape.train_rows + 1) * static_cast<double>(shape.columns + 1))) {}

  /// How many of `left` rows to take next.
  [[nodiscard]] std::uint64_t next(std::uint64_t left) const {
    const double wanted = rows_ == 0 ? kFirstSeconds : std::max(1.0, kGrowth * seconds_);
    double rows = std::max(kFewestRows, rows_per_second_ * std::min(wanted, longest_));
    if (rows_ == 0) rows = std::min(rows, kFewestRows + kFirstShare * static_cast<double>(left));
    if (static_cast<double>(left) < 1.5 * rows) rows = static_cast<double>(left);  // No stub.
    return static_cast<std::uint64_t>(std::min(rows, most_rows_));
  }

  /// Rows without gaps cost nothing, so they say nothing of how long the next block will take.
  void note(std::uint64_t rows, std::uint64_t gaps, double seconds) {
    rows_ += rows;
    seconds_ += seconds;
    const double measured = static_cast<double>(rows) / std::max(seconds, 1e-6);
    rows_per_second_ = gaps > 0 ? measured : 2 * rows_per_second_;
  }

 private:
  static constexpr double kCellPairsPerSecond = 5e10;
  static constexpr double kFirstSeconds = 0.25;
  static constexpr double kFirstShare = 0.03;
  static constexpr double kLongestSeconds = 10;
  static constexpr double kGrowth = 8;
  static constexpr double kFewestRows = 64;

  double most_rows_;
  double longest_;
  double rows_per_second_;
  std::uint64_t rows_ = 0;
  double seconds_ = 0;
};

}  // namespace kinfill::pipeline
