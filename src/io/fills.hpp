#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/sheet.hpp"

namespace kinfill::io {

/// What goes in a sheet's gaps.
struct Fills {
  struct Target {
    std::uint32_t column = 0;
    bool has_gaps = true;
    bool rounded = false;
    /// For a category: its fills are positions in this list.
    const std::vector<std::string>* levels = nullptr;
  };

  std::vector<Target> targets;  ///< In the sheet's order.
  /// Gives each target's fills, from a row of the sheet on. A cell that stays as it is gets NaN.
  std::function<void(RowNumber first, TableSpan block)> read_into;

  [[nodiscard]] Table read(Range rows) const {
    Table block(rows.size(), targets.size());
    read_into(rows.begin, block.span());
    return block;
  }
  [[nodiscard]] const std::string& level(std::size_t target, double fill) const {
    return (*targets[target].levels)[static_cast<std::size_t>(fill)];
  }
};

}  // namespace kinfill::io
