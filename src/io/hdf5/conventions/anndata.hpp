#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/name_list.hpp"

/// How AnnData, and its forerunner loom, store a matrix and the frames that describe it.
namespace kinfill::io::anndata {

/// The path of the file's main matrix; empty if it is neither kind of file.
[[nodiscard]] std::string main_matrix(hid_t file);
[[nodiscard]] bool is_loom_matrix(hid_t file, const std::string& path);
[[nodiscard]] bool is_sparse(hid_t group);
/// The names of the columns of the matrix at `path`, if the file has them.
[[nodiscard]] Names column_names(hid_t file, const std::string& path);

/// The member of a frame that names its rows.
[[nodiscard]] std::string index_of(hid_t frame);
[[nodiscard]] Names column_order(hid_t frame);
/// A nullable or categorical column is a group. These may hold its cells.
inline constexpr std::array kCellMembers{"/values", "/codes"};
/// The names of a categorical column's codes.
[[nodiscard]] std::optional<Names> categories_of(hid_t file, const std::string& column);

}  // namespace kinfill::io::anndata
