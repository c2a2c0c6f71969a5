#pragma once

#include <memory>
#include <string>

#include "io/csv/dialect.hpp"
#include "io/sheet.hpp"

namespace kinfill::io {

struct TableName {
  Path file;            ///< Or a folder.
  std::string dataset;  ///< Empty for the only table in the file.
  std::string alias{};  ///< For messages, if the file is a copy of what the user named.

  [[nodiscard]] std::string label() const { return alias.empty() ? file.string() : alias; }
};

/// The format of a table's files, by their contents. Throws InputError if one cannot be opened or
/// holds no table, or if they differ.
[[nodiscard]] Container container_of(const TableFiles& files);

[[nodiscard]] std::unique_ptr<Sheet> open_sheet(const TableName& name, const Flags& flags,
                                                const csv::DialectOptions& given);

}  // namespace kinfill::io
