#pragma once

#include <cstdint>
#include <span>

#include "io/hdf5/wrapper/cell_type.hpp"
#include "io/hdf5/wrapper/dataset.hpp"

namespace kinfill::io {

// A *plain* dataset is contiguous, with its space claimed and its cells not yet written. They go
// row after row at the offset returned, where any number of processes may write them.

[[nodiscard]] h5::Id create_plain(hid_t file, const std::string& path, hid_t type,
                                  const h5::Extent& extent,
                                  std::span<const std::byte> fill_value = {});

/// Closes both, and returns the dataset's offset.
std::uint64_t finish_plain(h5::Id& file, h5::Id& dataset);

/// Makes a file that holds one float dataset.
std::uint64_t create_plain_file(const Path& file, const std::string& dataset,
                                const h5::Extent& extent, CellType type);

/// In `copy`, a copy of the file that `table` was opened from, replaces the table with a plain one.
std::uint64_t replace_with_plain(const Path& copy, const Dataset& table);

}  // namespace kinfill::io
