#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "io/hdf5/dataset.hpp"
#include "io/hdf5/gzip.hpp"

namespace kinfill::io {

/// Where a chunk goes, and which optional filters it went without.
struct ChunkHeader {
  h5::Extent corner;
  std::uint64_t skipped_filters;
};

/// Puts a chunked table's cells through its filters, apart from any file, so that every rank can.
class ChunkEncoder {
 public:
  explicit ChunkEncoder(const Dataset& like);

  /// Chunks are numbered row by row.
  [[nodiscard]] std::uint64_t chunk_count() const;
  [[nodiscard]] std::uint64_t chunk_bytes() const {
    return shape_[0] * shape_[1] * like_.element_size();
  }

  using Emit = std::function<void(const ChunkHeader&, std::span<const std::byte>)>;
  /// Encodes some chunks, all held in memory at once, from `rows`, which holds the whole table row
  /// after row.
  void encode(Range chunks, const File& rows, const Emit& emit) const;

 private:
  [[nodiscard]] h5::Extent corner_of(std::uint64_t number) const;
  void gather(Range chunks, const File& rows, std::span<std::byte> cells) const;
  void encode_by_library(std::span<const std::byte> cells, const h5::Extent& corner,
                         const Emit& emit) const;

  const Dataset& like_;
  h5::Extent shape_;
  h5::Id type_;
  h5::Id scratch_;
  std::optional<GzipFilters> gzip_;
};

/// Replaces the chunks of a dataset. Only one process may do that to a file.
class ChunkWriter {
 public:
  ChunkWriter(const Path& file, const std::string& dataset);

  void write(const ChunkHeader& header, std::span<const std::byte> encoded) const;
  void close();

 private:
  h5::Id file_;
  h5::Id dataset_;
};

}  // namespace kinfill::io
