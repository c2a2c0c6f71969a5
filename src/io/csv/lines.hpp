#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/dialect.hpp"

namespace kinfill::io::csv {

/// A record from the start of a file, as evidence of its dialect.
struct Line {
  struct Cell {
    enum Kind : std::uint8_t { kGap, kNumber, kText };
    Kind kind = kGap;
    bool empty = true;
    double value = 0;
  };

  std::string_view text;  ///< With its line end.
  std::vector<Cell> cells;
};

/// The first records of `head` that are not empty, up to any that cannot be split. A record that
/// is cut short counts only if `head` is the `whole` file, or if it is the first.
[[nodiscard]] std::vector<Line> sample_lines(std::string_view head, bool whole, char separator,
                                             const DialectOptions& given);

/// The most common number of cells; among equals, that of the latest line.
[[nodiscard]] std::size_t usual_width(std::span<const Line> lines);

/// The line that names the columns, or null if the rows have none above them.
[[nodiscard]] const Line* find_header(std::span<const Line> lines, std::size_t width,
                                      char separator, const Flags& flags);

}  // namespace kinfill::io::csv
