#pragma once

#include <memory>
#include <string>

#include "io/csv/dialect.hpp"
#include "io/sheet.hpp"

namespace kinfill::io {

struct TableName {
  Path file;
  std::string dataset;  ///< Empty for the only table in the file.
};

/// Whether a file is HDF5, as opposed to text. Throws InputError if it cannot be opened, or is
/// neither.
[[nodiscard]] bool is_hdf5(const Path& file);

[[nodiscard]] std::unique_ptr<Sheet> open_sheet(const TableName& name, const Flags& flags,
                                                const csv::DialectOptions& given);

}  // namespace kinfill::io
