#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/csv/dialect.hpp"

namespace kinfill::io::csv {

/// The text of a table that is still arriving. It is given out in whole records, and never with
/// lines that may yet turn out to be a header or a footer.
///
/// Malformed text is given out at once, so that whatever reads it can name the fault.
class ArrivingText {
 public:
  explicit ArrivingText(DialectOptions given) : given_(std::move(given)) {}

  void add(std::string_view text) { pending_ += text; }
  [[nodiscard]] bool is_empty() const { return pending_.empty(); }

  // These two remove about `bytes` of rows from the front.
  /// It takes only rows that are too far from the end to be a footer, and so is quick.
  [[nodiscard]] std::string take_far_from_end(std::size_t bytes);
  /// It may take the last row that has arrived, having looked for a footer.
  [[nodiscard]] std::string take_up_to_end(std::size_t bytes);

  /// Once the text has ended: how many lines its footer has, unless that is in doubt.
  [[nodiscard]] std::optional<std::uint64_t> footer_lines() const;
  [[nodiscard]] std::string take_rest() { return std::exchange(pending_, {}); }

 private:
  /// How many of the pending bytes lie above the first row.
  std::size_t find_first_row();
  /// Whether these pending rows are enough to tell them from a header.
  [[nodiscard]] bool is_under_way(std::string_view rows) const;
  /// How many bytes at the end of these pending rows may belong to a footer.
  [[nodiscard]] std::size_t doubtful_bytes(std::string_view rows) const;
  /// The first `head` of the `bytes` are no rows.
  std::string take(std::size_t bytes, std::size_t head);

  DialectOptions given_;
  Dialect dialect_;
  std::string first_;   ///< The text that was taken first, which shows the dialect.
  std::string latest_;  ///< The rows that were taken last, which show what is no footer.
  std::string pending_;
  std::size_t least_bytes_ = 0;  ///< No record ends within fewer.
};

}  // namespace kinfill::io::csv
