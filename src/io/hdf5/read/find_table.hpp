#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

/// Something in a file that is, or might be taken for, a table.
struct Entry {
  std::string path;
  std::string shape{};
  std::string objection{};  ///< Empty for a table.
  bool is_bulky = false;    ///< It is no table, but may well be what the file is for.

  [[nodiscard]] std::string text() const {
    return path + " " + (objection.empty() ? "(" + shape + ")" : objection);
  }
};

/// The matrices, compound datasets and frames of a file, and the datasets that are none of those.
/// Its groups of columns too, if it has no such table or if `with_groups` is set.
[[nodiscard]] std::vector<Entry> list_entries(hid_t file, bool with_groups = false);

/// The entry to use if the user names none; null if they must.
[[nodiscard]] const Entry* default_entry(hid_t file, std::span<const Entry> entries);

/// The absolute path of the table in an open file: `wanted`, the only one below it, or if that is
/// empty, the default. Otherwise it throws InputError, which lists the choices for `option`.
[[nodiscard]] std::string find_table(hid_t file, const std::string& wanted,
                                     std::string_view option);

/// A member of a group that could be a column.
struct ColumnDataset {
  std::string name;
  std::string values;  ///< The path of the dataset with an element for each row.
  std::uint64_t rows = 0;
  std::uint64_t axis = 0;  ///< See netcdf::axis_of.
  bool turned = false;
  bool in_own_group = false;  ///< With a mask, the names of its codes, or its characters.
  bool is_number = false;
};

[[nodiscard]] std::vector<ColumnDataset> column_datasets(hid_t file, const std::string& group);

/// The members that make a table: those with the axis, or else the length, that most of the columns
/// of numbers have.
[[nodiscard]] std::vector<bool> table_members(std::span<const ColumnDataset> columns);

}  // namespace kinfill::io
