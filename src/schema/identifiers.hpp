#pragma once

#include <span>

#include "io/sheet.hpp"

namespace kinfill::schema {

/// Whether a column of numbers only tells rows apart, by its name and its `first` cells. The table
/// has `rows` in all.
[[nodiscard]] bool is_identifier(const io::Column& column, std::span<const double> first,
                                 RowNumber rows);

}  // namespace kinfill::schema
