#pragma once

#include <algorithm>
#include <cstddef>

#include "search/product_codes.hpp"

namespace kinfill {

/// Learns how many columns a filter should read before it tries to give up on a leaf. A check that
/// drops few queries is wasted, and one that drops nearly all comes late.
class StageTuner {
 public:
  /// The first stage's length: whole sections.
  [[nodiscard]] std::size_t columns() const { return columns_; }

  /// Notes that `kept` of `tried` queries outlived a first stage of `columns`.
  void note(std::size_t columns, std::size_t tried, std::size_t kept) {
    constexpr std::size_t kEvidence = 4096;
    constexpr std::size_t kStep = product::kSectionColumns;
    tried_ += tried;
    kept_ += kept;
    if (tried_ < kEvidence) return;
    columns_ = columns;
    if (kept_ > tried_ * 3 / 4) columns_ = std::min(columns + kStep, kStageColumns);
    if (kept_ < tried_ / 8) columns_ = std::max(columns, 2 * kStep) - kStep;
    tried_ = kept_ = 0;
  }

 private:
  std::size_t columns_ = kStageColumns / 2;
  std::size_t tried_ = 0;
  std::size_t kept_ = 0;
};

}  // namespace kinfill
