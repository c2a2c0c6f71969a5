#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "io/hdf5/wrapper/dataset.hpp"
#include "io/hdf5/wrapper/filters.hpp"
#include "io/hdf5/write/gzip.hpp"

/// Rewriting a chunked matrix: any rank encodes chunks, and one writes them.
namespace kinfill::io {

/// Cuts a matrix into a dataset's chunks, which are numbered row by row.
class ChunkCutter {
 public:
  /// `rows` holds the new cells of `like`, in its type, row after row.
  ChunkCutter(const Dataset& like, const Path& rows);

  [[nodiscard]] const Dataset& like() const { return like_; }
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] std::uint64_t chunk_bytes() const {
    return shape_[0] * shape_[1] * like_.element_size();
  }
  /// The first row and column of a chunk.
  [[nodiscard]] h5::Extent corner_of(std::uint64_t number) const;
  /// How many of its rows and columns lie within the matrix.
  [[nodiscard]] h5::Extent extent_of(std::uint64_t number) const;

  /// The cells of some chunks, one chunk after another. Beyond the matrix's edges they hold the
  /// dataset's fill value, which is what they must read as if the dataset grows.
  [[nodiscard]] Buffer<std::byte> cut(Range chunks) const;

 private:
  const Dataset& like_;
  File rows_;
  h5::Extent shape_;
  std::vector<std::byte> fill_value_;
};

/// Puts chunks through their dataset's filters, apart from any file.
class ChunkEncoder {
 public:
  explicit ChunkEncoder(const ChunkCutter& cutter);

  [[nodiscard]] std::vector<EncodedChunk> encode(Range chunks) const;

 private:
  const ChunkCutter& cutter_;
  LibraryEncoder library_;
  std::optional<GzipFilters> gzip_;
};

/// Replaces all the chunks of a dataset. Only one process may do that to a file.
class ChunkWriter {
 public:
  /// `copy` is a copy of the file that holds the cutter's dataset.
  ChunkWriter(const Path& copy, const ChunkCutter& cutter);

  void write(std::uint64_t number, std::uint32_t skipped_filters,
             std::span<const std::byte> encoded) const;
  void close();

 private:
  const ChunkCutter& cutter_;
  h5::Id file_;
  h5::Id dataset_;
};

/// Throws h5::Error unless these chunks of the closed file `copy` read back, through the dataset's
/// own filters, as the cells that they were made from.
void verify_chunks(const Path& copy, const ChunkCutter& cutter,
                   std::span<const std::uint64_t> numbers);

}  // namespace kinfill::io
