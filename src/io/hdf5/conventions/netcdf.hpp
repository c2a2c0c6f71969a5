#pragma once

#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

/// How netCDF-4 ties its variables to dimensions. netcdf_cells.hpp says what their cells mean.
namespace kinfill::io::netcdf {

/// Whether a dataset labels the places along a dimension.
[[nodiscard]] bool is_coordinate(hid_t dataset);
/// The variables that `object` names as giving the time or place of its values.
[[nodiscard]] std::vector<std::string> auxiliary_coordinates(hid_t object);
/// Whether a variable's own attributes say that it holds times or places.
[[nodiscard]] bool is_time_or_place(hid_t dataset);
/// Whether its numbers are the codes of states.
[[nodiscard]] bool is_flag(hid_t dataset);
/// Whether it only stands for a dimension, and holds nothing.
[[nodiscard]] bool is_bare_dimension(hid_t dataset);
/// The name of the matrix that has the edges of a coordinate's cells; empty if there is none.
[[nodiscard]] std::string bounds_of(hid_t object);
/// What identifies the dimension of a dataset's rows; 0 if it has none.
[[nodiscard]] std::uint64_t axis_of(hid_t file, const std::string& path);

/// Throws h5::Error if a variable of `rows` rows is shorter than others on its unlimited dimension.
/// netCDF shows gaps there, but those cells are not in the file, so they have no place for a fill.
void check_all_written(hid_t file, const std::string& path, std::uint64_t rows);

}  // namespace kinfill::io::netcdf
