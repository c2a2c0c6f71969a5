#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/name_list.hpp"

/// How vaex stores a frame: a group for each column.
namespace kinfill::io::vaex {

/// These may have an element for each row. Text lies end to end in "data", and "indices" says where
/// each cell starts, and where the last one ends.
inline constexpr std::array kCellMembers{"/indices", "/data"};

/// The path of a column's characters, if it is text.
[[nodiscard]] std::optional<std::string> characters_of(hid_t file, const std::string& column);
/// Whether a column marks its gaps by single bits, which are not read.
[[nodiscard]] bool has_null_bitmap(hid_t file, const std::string& column);
[[nodiscard]] Names column_order(hid_t frame);

}  // namespace kinfill::io::vaex
