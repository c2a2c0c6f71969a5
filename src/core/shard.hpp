#pragma once

#include <span>

#include "core/table.hpp"

namespace kinfill {

/// Some rows of a training table, in the order they have there. Somebody else owns them.
struct ShardView {
  TableView cells;
  /// Each row's number in the whole table; empty if the shard is the whole table.
  std::span<const RowNumber> numbers{};

  [[nodiscard]] RowNumber number_of(LocalRow row) const {
    return numbers.empty() ? row : numbers[row];
  }
};

}  // namespace kinfill
