#pragma once

#include <string>

#include "io/hdf5.hpp"

/// Questions about the filters in a dataset's creation properties.
namespace kinfill::io {

/// Throws h5::Error, naming the filter, if one of them is not installed.
void require_filters(hid_t creation);

/// The name of a filter that cannot write here or might change a cell's bits; empty if none.
[[nodiscard]] std::string unsafe_filter(hid_t creation);

}  // namespace kinfill::io
