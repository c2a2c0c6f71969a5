#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/table.hpp"
#include "io/csv/dialect.hpp"
#include "io/csv/footer.hpp"
#include "io/csv/splitter.hpp"
#include "io/csv/text_file.hpp"
#include "io/folder.hpp"

namespace kinfill::io::csv {

/// Whole records, about a mebibyte of them, that a thread can read by itself.
struct Piece {
  Range bytes;
  std::uint64_t first_line = 0;  ///< From 1.
  Range rows;
  Footer footer;           ///< Only the last piece of a file has one.
  std::uint64_t file = 0;  ///< Among the table's.
};

struct SkippedLines {
  std::uint64_t empty = 0;
  std::uint64_t headers = 0;
};

/// A piece, and its text.
struct Passage {
  std::size_t number;
  const Piece& piece;
  std::string_view text;

  [[nodiscard]] std::uint64_t line_at(const char* at) const {
    return piece.first_line + count_lines({text.data(), at});
  }

  /// Calls `visit(row, fields)` for each record that is a row, and counts the others.
  template <class Visit>
  SkippedLines for_each_row(const Dialect& dialect, const Visit& visit) const {
    Splitter splitter(dialect.separator);
    SkippedLines skipped;
    RowNumber row = piece.rows.begin;
    for (std::string_view rest = text.substr(0, text.size() - piece.footer.bytes); !rest.empty();) {
      const auto fields = splitter.next(rest);
      if (is_empty(fields)) {
        ++skipped.empty;
      } else if (dialect.repeats_header(fields)) {
        ++skipped.headers;
      } else {
        visit(row++, fields);
      }
    }
    return skipped;
  }
};

/// Throws InputError, in the one form that all faults in a text file take.
[[noreturn]] void refuse_line(const std::string& label, std::uint64_t line, std::string_view what);

/// How many pieces to have in memory at once.
[[nodiscard]] std::size_t pieces_at_once();

/// The first of `which` that together take at most `bytes`, but never none.
[[nodiscard]] Range take_pieces(std::span<const Piece> pieces, Range which, std::uint64_t bytes);

/// Reads a table's files, and keeps the last one open.
class PieceReader {
 public:
  /// `files` must outlive it.
  explicit PieceReader(const TableFiles& files) : files_(files) {}

  /// Valid until another is opened.
  TextFile& open(std::size_t file);
  /// Gives back the memory of the last read.
  void release();

  /// Calls `visit` for some of `pieces`, on as many threads as have room for a record of `columns`
  /// fields. The earliest Malformed that it throws becomes an InputError.
  void visit(std::size_t columns, std::span<const Piece> pieces, Range which,
             const std::function<void(const Passage&)>& visit);

 private:
  const TableFiles& files_;
  std::optional<TextFile> open_;
  std::size_t open_file_ = 0;
};

}  // namespace kinfill::io::csv
