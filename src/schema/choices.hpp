#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/open.hpp"

namespace kinfill::schema {

/// Some columns, as the user named them. An option may be given several times.
using Lists = std::vector<std::string>;

/// What the user said about the tables.
struct Choices {
  io::TableName input;
  std::optional<io::TableName> train;
  io::csv::DialectOptions text;
  Lists columns;
  Lists ignore;
  std::vector<std::string> missing;  ///< Each is VALUE or LIST=VALUE.
  Lists round;
  Lists categorical;
  Lists group_by;
  bool transpose = false;
};

}  // namespace kinfill::schema
