#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/source.hpp"

namespace kinfill::schema {

/// The part of 'LIST if COLUMN=VALUE' that says which rows it is about. A row that lacks COLUMN
/// meets only `COLUMN=`, with no value.
class RowCondition {
 public:
  /// `text` follows the "if". COLUMN is one of `listed`, which are the names of the features of
  /// `source` and its other columns, or of another table's. Throws InputError if it is ill-formed.
  RowCondition(const std::string& text, const Source& source, const Names& listed);

  /// For each row of `block`, which starts at row `first` of the source, whether it holds.
  [[nodiscard]] std::vector<char> test(RowNumber first, TableView block) const;

  /// If no row meets it, that is likely a slip, and this is what to say. Empty if it would not be.
  [[nodiscard]] const std::string& complaint_if_unmet() const { return complaint_; }

 private:
  enum class Comparison : std::uint8_t { less, at_most, equal, unequal, at_least, greater };

  [[nodiscard]] bool holds(double cell) const;
  [[nodiscard]] bool holds(const std::string& level) const;

  const Source* source_;
  std::uint32_t column_ = 0;  ///< In the sheet.
  std::optional<std::uint32_t> feature_;
  Comparison comparison_ = Comparison::equal;
  bool is_exact_ = false;  ///< The value is a level whose case counts, such as "Aa".
  std::string value_;
  double number_ = kGap;       ///< The value, if it is one.
  std::vector<char> by_code_;  ///< For a feature with levels.
  std::string complaint_;
};

}  // namespace kinfill::schema
