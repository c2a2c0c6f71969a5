#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/csv/dialect.hpp"

namespace kinfill::io::csv {

/// The text of a table that is still arriving. It is given out in whole records, and never with
/// last lines that may turn out to be a footer.
///
/// Malformed text is given out at once, so that whatever reads it can name the fault.
class ArrivingText {
 public:
  explicit ArrivingText(DialectOptions given) : given_(std::move(given)) {}

  void add(std::string_view text) { pending_ += text; }
  /// What has arrived and has not been taken.
  [[nodiscard]] std::string_view pending() const { return pending_; }

  /// About `bytes` of rows, or none until far more than that has arrived.
  [[nodiscard]] std::string take_plenty(std::size_t bytes);
  /// The same, without waiting for more to arrive.
  [[nodiscard]] std::string take_latest(std::size_t bytes);
  /// Everything, once the text has ended.
  [[nodiscard]] std::string take_rest() { return take(pending_.size()); }

 private:
  /// How many of the pending bytes lie above the first row.
  std::size_t find_first_row();
  std::string take(std::size_t bytes);

  DialectOptions given_;
  std::string start_;  ///< What was taken first, as evidence of the dialect.
  Dialect dialect_;
  std::string pending_;
  std::size_t least_bytes_ = 0;  ///< No record ends within fewer.
};

}  // namespace kinfill::io::csv
