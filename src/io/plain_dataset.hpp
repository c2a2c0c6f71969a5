#pragma once

#include <cstdint>

#include "io/table_file.hpp"

namespace kinfill::io {

// A *plain* dataset is contiguous, with its space claimed and its cells not yet written. They go
// row after row at the offset returned, where any number of processes may write them.

/// Makes a file that holds one float dataset.
std::uint64_t create_plain_file(const Path& file, const std::string& dataset,
                                const h5::Extent& extent, CellType type);

/// In `copy`, a copy of the file that `table` was opened from, replaces the table with a dataset
/// of the same shape, type and attributes that lies in `copy` itself. No other file is written.
std::uint64_t replace_with_plain(const Path& copy, const TableFile& table);

}  // namespace kinfill::io
