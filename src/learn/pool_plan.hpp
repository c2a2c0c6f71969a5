#pragma once

#include <cstdint>
#include <vector>

#include "learn/column_gaps.hpp"
#include "learn/encoding.hpp"

namespace kinfill::learn {

/// Which pool of donors serves each column.
///
/// Pool 0 has a row's nearest rows, whatever they observe. Too few of those would observe a rare
/// column, so each further pool has the nearest that observe one such column, its *anchor*. It
/// serves the columns that are mostly observed along with that one, such as the rest of a panel.
struct PoolPlan {
  static constexpr std::size_t kMostAnchors = 16;

  /// Each anchor adds a column to the records, so there are few.
  [[nodiscard]] static constexpr std::size_t most_anchors(std::size_t columns) {
    return columns > Encoding::kMostNarrow ? 0 : std::min(kMostAnchors, divide_up(columns, 4));
  }

  PoolPlan(const Encoding& encoding, const ColumnGaps& sample);
  /// Throws std::out_of_range for anything that `save` would not have written.
  PoolPlan(const Encoding& encoding, MessageReader& reader);
  void save(MessageWriter& writer) const;

  std::vector<std::uint32_t> anchors;
  std::vector<std::uint8_t> pool_of;  ///< By column.
};

}  // namespace kinfill::learn
