#pragma once

#include <span>

#include "io/csv/lines.hpp"

namespace kinfill::io::csv {

/// Of the lines `above` the first row, the one that names the columns; null if none can.
[[nodiscard]] const Line* choose_header(std::span<const Line> above, std::size_t width);

/// The line that names the columns, or null if the rows have none above them.
[[nodiscard]] const Line* find_header(std::span<const Line> lines, std::size_t width,
                                      char separator, const Flags& flags);

}  // namespace kinfill::io::csv
