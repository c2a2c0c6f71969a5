#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/flags.hpp"

namespace kinfill::io::csv {

/// What the user has said about text files. The rest is worked out from each.
struct DialectOptions {
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<std::uint64_t> header_lines;  ///< How many lines lie above the first row.
  std::optional<std::uint64_t> footer_lines;  ///< And how many below the last.
  std::vector<std::string> gap_words;         ///< The user's markers, in whichever columns.

  bool operator==(const DialectOptions&) const = default;
};

/// How a file is laid out.
struct Dialect {
  char separator = ',';
  std::vector<std::string> names;  ///< One for each column; all are empty if there is no header.
  bool has_header = false;
  /// The first row could be a header: a word, and then whole numbers that all differ.
  bool may_have_header = false;
  std::uint64_t title_lines = 0;       ///< Above the header.
  std::uint64_t annotation_lines = 0;  ///< Between it and the first row.
  std::size_t first_row_at = 0;        ///< In bytes.
};

/// Works out a file's dialect from `head`, which is `whole` or else the start of it. Throws
/// Malformed where two readings are plausible.
[[nodiscard]] Dialect sniff(std::string_view head, bool whole, const DialectOptions& given,
                            const Flags& flags);

}  // namespace kinfill::io::csv
