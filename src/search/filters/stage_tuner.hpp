#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "search/filters/product_codes.hpp"

namespace kinfill {

/// Learns how many columns a filter should read before it tries to give up on a leaf. A check that
/// drops few queries is wasted, and one that drops nearly all comes late.
class StageTuner {
 public:
  /// How many queries were tried on a first stage, and how many outlived it.
  struct Outcome {
    std::size_t tried = 0;
    std::size_t kept = 0;

    void add(std::size_t more_tried, std::size_t more_kept) {
      tried += more_tried;
      kept += more_kept;
    }
  };

  explicit StageTuner(std::size_t columns = kStageColumns / 2) : columns_(columns) {}

  /// The first stage's length: whole sections.
  [[nodiscard]] std::size_t columns() const { return columns_.load(std::memory_order_relaxed); }

  /// Any thread may report a batch that used a first stage of `columns`.
  void note(std::size_t columns, const Outcome& outcome) {
    constexpr std::size_t kStep = product::kSectionColumns;
    if (outcome.kept > outcome.tried * 15 / 16) {
      columns = std::min(2 * columns, kStageColumns);
    } else if (outcome.kept > outcome.tried * 5 / 8) {
      columns = std::min(columns + kStep, kStageColumns);
    } else if (outcome.kept < outcome.tried / 8) {
      columns = std::max(columns, 2 * kStep) - kStep;
    }
    columns_.store(columns, std::memory_order_relaxed);
  }

 private:
  std::atomic<std::size_t> columns_;
};

}  // namespace kinfill
