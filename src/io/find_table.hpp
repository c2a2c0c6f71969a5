#pragma once

#include <string>
#include <string_view>

#include "io/hdf5.hpp"

namespace kinfill::io {

/// The absolute path of the table in an open file: `wanted`, or if that is empty, the only 2-D
/// dataset of floats. Otherwise it throws InputError, which lists the choices for `option`.
[[nodiscard]] std::string find_table(hid_t file, const std::string& wanted,
                                     std::string_view option);

}  // namespace kinfill::io
