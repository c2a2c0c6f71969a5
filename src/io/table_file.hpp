#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/cell_type.hpp"
#include "io/hdf5.hpp"
#include "table/table.hpp"

namespace kinfill::io {

struct TableName {
  Path file;
  std::string dataset;  ///< Empty for the only table in the file.
};

/// A 2-D dataset of floats, open for reading. Whatever is wrong with it throws InputError.
class TableFile {
 public:
  /// `option` is how the user would name the dataset.
  TableFile(const TableName& name, std::string_view option);

  [[nodiscard]] const TableName& name() const { return name_; }
  /// The file and dataset, for messages.
  [[nodiscard]] std::string label() const { return name_.file.string() + ":" + name_.dataset; }
  [[nodiscard]] RowNumber rows() const { return extent_[0]; }
  [[nodiscard]] std::size_t columns() const { return extent_[1]; }
  [[nodiscard]] CellType cell_type() const { return cell_type_; }
  [[nodiscard]] std::uint64_t row_bytes() const { return columns() * cell_type_.size; }
  [[nodiscard]] hid_t dataset() const { return dataset_; }
  /// The named file, and every other that the cells come from.
  [[nodiscard]] const std::vector<Path>& files() const { return files_; }
  /// Whether the way to the dataset stays within the named file.
  [[nodiscard]] bool is_local() const { return is_local_; }
  /// The shape of a chunk, if the dataset has them.
  [[nodiscard]] const std::optional<h5::Extent>& chunk() const { return chunk_; }
  /// Where the cells start, if they lie row after row in the dataset's own file.
  [[nodiscard]] std::optional<std::uint64_t> offset() const { return offset_; }

  /// Fills `block` with the rows from `first` on, and checks that every cell can be used.
  void read(RowNumber first, TableSpan block) const;

  /// Throws if any of the files has changed since it was opened.
  void check_unchanged() const;

  /// A warning, if the dataset's attributes say that something other than NaN marks its gaps.
  [[nodiscard]] std::optional<std::string> marker_warning() const;

 private:
  void inspect();
  void read_directly(RowNumber first, TableSpan block) const;
  void read_by_library(RowNumber first, TableSpan block) const;

  TableName name_;
  std::vector<Path> files_;
  h5::Id dataset_;
  std::vector<std::uint64_t> stamps_;
  h5::Extent extent_{};
  CellType cell_type_;
  bool is_local_ = false;
  std::optional<h5::Extent> chunk_;
  std::optional<std::uint64_t> offset_;
};

}  // namespace kinfill::io
