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

}  // namespace

Format Format::of(const Path& file, const Format& otherwise) {
  const bool compressed = has_extension(file, {".gz"});
  const Path name = compressed ? file.stem() : file;
  if (has_extension(name,
                    {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4", ".h5ad", ".loom", ".mat"})) {
    if (compressed)
      throw InputError(
          fmt::format("cannot write {}: HDF5 is not gzipped as a whole", file.string()));
    return {.hdf5 = true, .is_special = has_extension(name, {".h5ad", ".loom", ".mat"})};
  }
  if (has_extension(name, {".xlsx", ".xls", ".parquet", ".zip", ".bz2", ".xz", ".zst", ".npy"})) {
    throw InputError(
        fmt::format("cannot write {}: name a CSV, gzipped CSV or HDF5 file", file.string()));
  }
  if (has_extension(name, {".tsv", ".tab"})) return {.compressed = compressed, .separator = '\t'};
  return compressed || has_extension(name, {".csv", ".txt"}) ? Format{false, compressed}
                                                             : otherwise;
}

}  // namespace kinfill::io
