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
    Kind kind = kGap;  ///< A bound such as "<LOD" counts as a gap.
    bool empty = true;
    double value = 0;
    std::size_t hash = 0;  ///< Of its text.
    bool is_dashes = false;
    bool is_name_like = false;  ///< One word, as "GSM1" or "weight" is and "mg/l" or "kg" is not.
  };

  std::string_view text;  ///< With its line end.
  std::vector<Cell> cells;
  std::string label;        ///< The start of its first cell or, if that is a number, of its last.
  bool is_comment = false;  ///< See `starts_comment`.
};

/// The first records of `head` that are not empty, up to any that cannot be split. A record that
/// is cut short counts only if `head` is the `whole` file, or if it is the first.
[[nodiscard]] std::vector<Line> sample_lines(std::string_view head, bool whole, char separator,
                                             const DialectOptions& given);

/// Whether a record's first cell starts with a mark that some format has for lines that are not
/// rows. A row's label may do so too.
[[nodiscard]] bool starts_comment(std::string_view first_cell);

/// The lines that are not comments, or all of them if under two would be left.
[[nodiscard]] std::vector<const Line*> without_comments(std::span<const Line> lines);

/// The most common number of cells in those; among equals, that of the latest line.
[[nodiscard]] std::size_t usual_width(std::span<const Line> lines);

}  // namespace kinfill::io::csv
