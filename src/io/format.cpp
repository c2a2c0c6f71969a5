#include "io/format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/number.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

bool has_extension(const Path& file, std::initializer_list<std::string_view> extensions) {
  return std::ranges::any_of(extensions, [&](std::string_view extension) {
    return equal_but_for_case(file.extension().string(), extension);
  });
}

Compression compression_named_in(const Path& file) {
  if (has_extension(file, {".gz"})) return Compression::gzip;
  if (has_extension(file, {".zst", ".zstd"})) return Compression::zstd;
  if (has_extension(file, {".xz"})) return Compression::xz;
  if (has_extension(file, {".bz2"})) return Compression::bzip2;
  return has_extension(file, {".zip"}) ? Compression::zip : Compression::none;
}

}  // namespace

std::optional<Format> Format::named_in(const Path& file) {
  Format format{.compression = compression_named_in(file)};
  const bool is_compressed = format.compression != Compression::none;
  const Path name = is_compressed ? file.stem() : file;
  if (has_extension(name, {".xlsx", ".xls", ".npy"})) {
    throw InputError(
        fmt::format("cannot write {}: name a CSV, Parquet or HDF5 file", file.string()));
  }
  format.is_special = has_extension(name, {".h5ad", ".loom", ".mat"});
  if (format.is_special || has_extension(name, {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4"})) {
    format.container = Container::hdf5;
  } else if (has_extension(name, {".parquet", ".parq", ".pq"})) {
    format.container = Container::parquet;
  } else if (has_extension(name, {".tsv", ".tab"})) {
    format.separator = '\t';
  } else if (!is_compressed && !has_extension(name, {".csv", ".txt"})) {
    return {};
  }
  if (is_compressed && format.container != Container::text) {
    throw InputError(
        fmt::format("cannot write {}: only text is compressed as a whole", file.string()));
  }
  format.member = name.filename().string() + (name.has_extension() ? "" : ".csv");
  return format;
}

Format Format::of(const Path& file, const Format& otherwise) {
  return named_in(file).value_or(otherwise);
}

}  // namespace kinfill::io
