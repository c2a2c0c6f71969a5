#pragma once

#include <arrow/io/interfaces.h>
#include <parquet/file_reader.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/parquet/column_type.hpp"

namespace kinfill::io::pq {

/// Pages are read one at a time, and checked against any checksums.
[[nodiscard]] parquet::ReaderProperties reader_properties();

/// A file's footer. The file itself is not kept open, since a folder may have thousands.
struct SourceFile {
  /// A column that Arrow, pandas and polars read as a dictionary of levels.
  struct Category {
    bool is_ordered;
    std::uint64_t most_levels;  ///< That its codes can number.
  };
  /// One for each field at the top of the schema, which is a column of the table.
  struct Field {
    std::string name;
    ColumnType type;
    int leaf;  ///< Its place among a row group's chunks, unless it is nested.
    std::optional<Category> category{};
  };

  /// Throws InputError if it is damaged or encrypted.
  SourceFile(Path file, std::string file_label);

  struct Open {
    std::shared_ptr<arrow::io::RandomAccessFile> bytes;
    std::unique_ptr<parquet::ParquetFileReader> reader;
  };
  [[nodiscard]] Open open() const;

  /// Runs `work`. What Arrow finds wrong with the file meanwhile becomes an InputError.
  void guard(const std::function<void()>& work) const;

  /// The names of the columns that pandas saved its index in.
  [[nodiscard]] std::vector<std::string> index_columns() const;

  Path path;
  std::string label;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<Field> fields;
};

}  // namespace kinfill::io::pq
