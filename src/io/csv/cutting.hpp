#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/collectives.hpp"
#include "io/csv/pieces.hpp"

namespace kinfill::io::csv {

/// The length of the lines at the start of `text` that surely end within it.
[[nodiscard]] std::size_t whole_lines(std::string_view text);
/// The same for records. Throws Malformed if no more text could mend one.
[[nodiscard]] std::size_t whole_records(std::string_view text, char separator);

/// Cuts a text file between records, into pieces that do not depend on the ranks or threads.
///
/// Whether a line end ends a record depends on all the quotes before it. So a plain file is divided
/// into *sections*, which ranks and threads cut at once, on the guess that none starts within
/// quotes. The root then checks that each ends where the next starts, and cuts again where not.
struct Cutting {
  TextFile& file;
  char separator;
  // Any thread may call these two.
  std::function<Footer(std::string_view)> footer_in;  ///< Given the text of the last piece.
  std::function<void()> tick;
  std::uint64_t section_bytes = 16 * kMiB;
  std::uint64_t lines_left_out = 0;  ///< As in EarlierText.

  /// Collective on `comm`. The pieces from `offset` on, whose rows are left to be counted.
  [[nodiscard]] std::vector<Piece> cut_from(const Collectives& comm, std::uint64_t offset) const;
};

}  // namespace kinfill::io::csv
