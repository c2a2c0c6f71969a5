#pragma once

#include <string_view>

#include "table/table.hpp"

namespace kinfill {

/// Throws InputError for the first cell that is infinite or beyond kMaxMagnitude.
///
/// `block` starts at `first_row` of the table that the message calls `name`.
void check_cells(TableView block, RowNumber first_row, std::string_view name);

}  // namespace kinfill
