#pragma once

#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

using Names = std::vector<std::string>;

/// The cells of a list, or of one member of its records, as text. Empty if there is no such list.
[[nodiscard]] Names read_names(hid_t file, const std::string& path, const char* member = nullptr);

}  // namespace kinfill::io
