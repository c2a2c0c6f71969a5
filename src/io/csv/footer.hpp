#pragma once

#include <cstdint>
#include <string_view>

#include "io/flags.hpp"

namespace kinfill::io::csv {

/// What lies below a table's last row: totals, notes and comments.
struct Footer {
  static constexpr std::size_t kMostBytes = std::size_t{1} << 18;

  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
};

/// The last `count` lines of `text`, or all of it if it has no more.
[[nodiscard]] std::string_view last_lines(std::string_view text, std::uint64_t count);

/// How many lines `text` has, whether or not the last has its end.
[[nodiscard]] std::uint64_t lines_in(std::string_view text);

/// The last lines of `text` if they are a few with labels such as "Min", which a total may follow.
[[nodiscard]] std::string_view last_statistics(std::string_view text, char separator);

/// The footer of a file that ends with the records of `text`, and whose rows have `width` fields.
/// Throws Malformed if some last lines may be notes, or rows that were cut short.
[[nodiscard]] Footer find_footer(std::string_view text, char separator, std::size_t width,
                                 const Flags& flags);

}  // namespace kinfill::io::csv
