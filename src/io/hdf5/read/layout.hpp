#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/codec.hpp"
#include "io/hdf5/wrapper/dataset.hpp"
#include "io/sheet.hpp"

namespace kinfill::io {

/// Where a table's columns lie in an HDF5 file.
struct Layout {
  /// A dataset that has a row for each of the table's.
  struct Part {
    Dataset dataset;
    /// For a dataset of one column: true where the cell is a gap, whatever it holds.
    std::optional<Dataset> mask{};
    /// For text kept end to end: the characters. `dataset` then has where each cell starts.
    std::optional<Dataset> characters{};
    bool may_widen = false;  ///< Its software would take float64 in place of its integers.
  };
  struct Field {
    const Part* part = nullptr;  ///< Null if the column cannot be read.
    const Codec* codec = nullptr;
    std::uint32_t element = 0;  ///< In the dataset's row.
    std::uint32_t offset = 0;   ///< In that element, in bytes.
  };

  /// Throws h5::Error past the limit on columns.
  void add(Column column, const Field& field);
  /// Puts the columns that `names` lists first, in that order.
  void order_by(const std::vector<std::string>& names);

  std::uint64_t rows = 0;
  std::vector<Column> columns;
  std::vector<Field> fields;  ///< One for each column.
  std::deque<Part> parts;
  std::deque<Codec> codecs;
  std::vector<Path> files;  ///< That the cells come from. One may be listed more than once.
  std::vector<std::string> remarks;
};

/// Lays out what `find_table` found. Throws h5::Error.
[[nodiscard]] Layout lay_out(hid_t file, const std::string& path, const Flags& flags);

}  // namespace kinfill::io
