#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "series/timed_rows.hpp"
#include "series/timeline.hpp"

namespace kinfill::series {

/// Stretches of consecutive rows from all over a sorted table, or all of a short one. Every rank
/// has the same, with the columns in the model's order.
class Sample {
 public:
  static constexpr std::size_t kFolds = 4;
  static constexpr std::size_t kMostCells = 1 << 21;

  /// Collective on `comm`. The arguments are as for a Timeline.
  Sample(const Collectives& comm, const TimedRows& own, std::span<const std::uint32_t> places,
         std::optional<std::uint32_t> group);

  [[nodiscard]] TableView cells() const { return cells_.view(); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_.value(); }
  /// The usual time from one row to the next.
  [[nodiscard]] double step() const { return step_; }
  /// Whether many rows have the time of the one before, as when several series are taken for one.
  [[nodiscard]] bool repeats_times() const;
  /// A row's number in the sorted table.
  [[nodiscard]] RowNumber number_of(std::size_t row) const {
    return firsts_[row / length_] + row % length_;
  }
  /// Deals long runs of rows into parts, so that each part can judge a fit to the others.
  [[nodiscard]] std::size_t fold_of(std::size_t row) const {
    return row * 4 * kFolds / times_.size() % kFolds;
  }

 private:
  [[nodiscard]] double median_step() const;

  std::size_t length_;             ///< Of each stretch.
  std::vector<RowNumber> firsts_;  ///< Their first rows in the table.
  Table cells_;
  std::vector<double> times_;
  std::optional<Timeline> timeline_;
  double step_;
};

}  // namespace kinfill::series
