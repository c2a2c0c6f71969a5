#pragma once

#include "io/file.hpp"

namespace kinfill::io {

/// How a file is stored, or is to be written.
struct Format {
  bool hdf5 = false;
  bool compressed = false;
  bool is_special = false;  ///< HDF5 with a layout of its own, which only a copy would have.
  char separator = ',';     ///< For text that has no dialect to keep.

  /// What the extension of `file` asks for, or else `otherwise`.
  [[nodiscard]] static Format of(const Path& file, const Format& otherwise);
};

}  // namespace kinfill::io
