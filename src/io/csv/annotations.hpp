#pragma once

#include <span>
#include <string_view>

#include "io/csv/lines.hpp"

namespace kinfill::io::csv {

/// Whether a line that starts with this cell usually describes the columns, as "Label" does.
[[nodiscard]] bool is_annotation_label(std::string_view label);

/// How many of the lines under a header describe its columns, and so are not rows: units, classes,
/// types and comments.
struct Annotations {
  std::size_t sure = 0;
  std::size_t likely = 0;  ///< Those and any more, which only the user can tell from rows.
};

/// `lines` start with the header, and `title` is all that precedes them.
[[nodiscard]] Annotations find_annotations(std::span<const Line> title, std::span<const Line> lines,
                                           std::size_t width);

}  // namespace kinfill::io::csv
