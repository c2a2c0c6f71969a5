#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

/// HDF5's most common filters, gzip with or without shuffle, done apart from the library: several
/// times faster, and on any number of threads.
struct GzipFilters {
  /// Nothing if the dataset's filters are any others.
  [[nodiscard]] static std::optional<GzipFilters> of(hid_t creation);

  [[nodiscard]] std::vector<std::byte> encode(std::span<const std::byte> chunk) const;

  std::size_t shuffled_size = 0;  ///< The size of a cell, if its bytes are shuffled.
  int level = 0;
};

}  // namespace kinfill::io
