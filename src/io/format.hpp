#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/file.hpp"

namespace kinfill::io {

enum class Container : std::uint8_t { text, hdf5, parquet };
enum class Compression : std::uint8_t { none, gzip, zstd, xz, bzip2, zip };

/// How a file is stored, or is to be written.
struct Format {
  Container container = Container::text;
  Compression compression = Compression::none;  ///< Of a whole file of text.
  bool is_special = false;  ///< HDF5 with a layout of its own, which only a copy would have.
  char separator = ',';     ///< For text that has no dialect to keep.
  std::string member{};     ///< The text's name within a zip archive.

  /// What the extension of `file` asks for, if anything.
  [[nodiscard]] static std::optional<Format> named_in(const Path& file);
  /// That, or else `otherwise`.
  [[nodiscard]] static Format of(const Path& file, const Format& otherwise);
};

}  // namespace kinfill::io
