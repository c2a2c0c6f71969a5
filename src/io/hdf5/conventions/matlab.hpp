#pragma once

#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

/// How MATLAB 7.3 stores its variables. A matrix lies transposed.
namespace kinfill::io::matlab {

[[nodiscard]] bool owns(hid_t object);
/// Its numbers are the codes of characters.
[[nodiscard]] bool is_text(hid_t dataset);
/// Its numbers only refer to an object, such as a table or a date.
[[nodiscard]] bool is_object(hid_t dataset);
[[nodiscard]] bool is_sparse(hid_t group);
/// Whether a path lies where MATLAB keeps the contents of cells and objects.
[[nodiscard]] bool is_internal(const std::string& path);

/// Tells MATLAB that a dataset of its own now holds float64.
void mark_as_double(hid_t dataset);

}  // namespace kinfill::io::matlab
