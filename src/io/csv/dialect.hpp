#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/splitter.hpp"
#include "io/flags.hpp"

namespace kinfill::io::csv {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
/// How much of a file's start shows its dialect.
inline constexpr std::size_t kSniffedBytes = kMiB;

/// What the parts of a text that were read before have settled.
struct EarlierText {
  struct Column {
    std::optional<char> shown_mark;  ///< The decimal mark that its own cells called for.
    std::optional<char> used_mark;   ///< The one that it was read or filled by, if that mattered.
  };

  std::vector<Column> columns;
  std::uint64_t lines_left_out = 0;  ///< To add to the file's line numbers, in messages.
};

/// What the user has said about text files. The rest is worked out from each.
struct DialectOptions {
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<std::uint64_t> header_lines;  ///< How many lines lie above the first row.
  std::optional<std::uint64_t> footer_lines;  ///< And how many below the last.
  std::vector<std::string> gap_words;         ///< The user's markers, in whichever columns.
  /// The names in another table of the run. A line that has just these is the header.
  std::vector<std::string> known_names;
  /// Set if the file is one part of a longer text. Reading the file brings it up to date.
  std::shared_ptr<EarlierText> earlier;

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
  /// Of the header's line, if it has words above numbers, so that no row could equal it. The line
  /// itself may take many megabytes.
  std::size_t header_bytes = 0;
  std::size_t header_hash = 0;

  /// Whether a record is the header again, as it is where files were joined end to end.
  [[nodiscard]] bool repeats_header(std::span<const Field> record) const {
    std::string_view text(record.front().raw.begin(), record.back().raw.end());
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    return text.size() == header_bytes && std::hash<std::string_view>()(text) == header_hash;
  }
};

/// Works out a file's dialect from `head`, which is `whole` or else the start of it. Throws
/// Malformed where two readings are plausible.
[[nodiscard]] Dialect sniff(std::string_view head, bool whole, const DialectOptions& given,
                            const Flags& flags);

}  // namespace kinfill::io::csv
