#pragma once

#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "core/range.hpp"
#include "io/parquet/cells.hpp"

namespace kinfill::io::pq {

/// One column of one row group, in a file or in memory. Pages hold no offsets, so their bytes can
/// be moved to another file as they are.
class Chunk {
 public:
  /// Goes through the pages, which it does not unpack. `owner` is whatever `metadata` points into.
  Chunk(std::shared_ptr<arrow::io::RandomAccessFile> file,
        std::unique_ptr<parquet::ColumnChunkMetaData> metadata,
        const parquet::ColumnDescriptor& column, std::shared_ptr<const void> owner = {});

  [[nodiscard]] const parquet::ColumnChunkMetaData& metadata() const { return *metadata_; }
  [[nodiscard]] std::uint64_t size() const { return bytes_.size(); }
  /// Some of its bytes. Those in memory are not copied.
  [[nodiscard]] std::shared_ptr<arrow::Buffer> read(Range part) const;

  /// Fills in the entry of a footer for a copy that starts at `offset`.
  void describe(parquet::ColumnChunkMetaDataBuilder& entry, std::uint64_t offset) const;

 private:
  using PageCounts = std::map<parquet::Encoding::type, std::int32_t>;

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<const void> owner_;
  std::unique_ptr<parquet::ColumnChunkMetaData> metadata_;
  Range bytes_;
  std::int64_t dictionary_bytes_ = 0;  ///< They come first.
  PageCounts dictionary_pages_;
  PageCounts data_pages_;
};

/// Encodes a chunk of a flat column in memory.
class ChunkEncoder {
 public:
  ChunkEncoder(const parquet::ColumnDescriptor& column,
               parquet::WriterProperties::Builder& settings, std::int64_t likely_bytes = 0);

  /// Before any cell, starts a dictionary of text as the one that `pages` begin with. Its order is
  /// that of a category's levels, some of which may have no row.
  /// Returns its entries, unless there is none.
  std::optional<std::set<std::string>> copy_dictionary(parquet::PageReader& pages);

  template <class Type>
  void write(const CellBatch<Type>& batch) {
    static_cast<parquet::TypedColumnWriter<Type>&>(*writer_).WriteBatch(
        static_cast<std::int64_t>(batch.size), batch.is_present.data(), nullptr,
        batch.values.data());
  }
  [[nodiscard]] Chunk finish();

 private:
  const parquet::ColumnDescriptor& column_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::shared_ptr<arrow::io::BufferOutputStream> bytes_;
  std::shared_ptr<parquet::ColumnChunkMetaDataBuilder> metadata_;
  std::shared_ptr<parquet::ColumnWriter> writer_;
};

}  // namespace kinfill::io::pq
