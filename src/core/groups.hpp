#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace kinfill {

/// A division of a table's rows, by the whole number in one column. Without one, all are in group
/// 0.
struct Groups {
  std::optional<std::size_t> column;
  std::size_t count = 1;

  [[nodiscard]] std::size_t of(std::span<const double> row) const {
    return column ? static_cast<std::size_t>(row[*column]) : 0;
  }
};

}  // namespace kinfill
