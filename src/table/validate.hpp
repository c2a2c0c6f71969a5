#pragma once

#include <string_view>

#include "table/table.hpp"

namespace kinfill {

/// Whether every cell is a gap or at most kMaxMagnitude in size.
[[nodiscard]] bool usable(std::span<const double> cells);

/// Throws InputError for the first cell that is infinite or beyond kMaxMagnitude.
///
/// `block` starts at `first_row` of the table that the message calls `name`.
void check_cells(TableView block, RowNumber first_row, std::string_view name);

}  // namespace kinfill
