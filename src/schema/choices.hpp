#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/open.hpp"

namespace kinfill::schema {

/// Some columns, as the user named them. An option may be given several times.
using Lists = std::vector<std::string>;

/// Which gaps are to stay. docs/usage.md has the rules.
struct GapChoices {
  Lists fill;                      ///< If there are any, only these columns are filled.
  std::vector<std::string> leave;  ///< Each is 'LIST if COLUMN=VALUE', or has another comparison.
  double max_missing = 1;          ///< A row with a greater share of gaps stays as it is.
  bool fill_all = false;           ///< Even where there is no evidence.

  bool operator==(const GapChoices&) const = default;
};

/// What the user said about the tables.
struct Choices {
  io::TableName input;
  std::optional<io::TableName> train;
  io::csv::DialectOptions input_text;
  io::csv::DialectOptions train_text;
  Lists columns;
  Lists ignore;
  std::vector<std::string> missing;  ///< Each is VALUE or LIST=VALUE.
  Lists round;
  Lists categorical;
  Lists group_by;
  Lists time;
  Lists log;
  Lists below_limit;  ///< Set by `set_below_limit`.
  bool transpose = false;
  bool as_is = false;  ///< Guess nothing about identifiers, spellings, and codes for gaps.
  GapChoices gaps;
  bool merges_spellings = false;
  std::vector<std::uint32_t> identifiers;  ///< The input's columns that were found to be, in order.

  /// In those columns, a cell such as "<0.5" is a gap too.
  void set_below_limit(Lists lists) {
    below_limit = std::move(lists);
    for (const std::string& list : below_limit)
      missing.push_back(list + "=" + std::string(io::Markers::kUnderLimit));
  }
};

}  // namespace kinfill::schema
