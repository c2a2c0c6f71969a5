#pragma once

#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"

/// Questions about the filters in a dataset's creation properties.
namespace kinfill::io {

struct Filter {
  H5Z_filter_t id;
  unsigned first_setting;
  std::string name;
};

/// In the order in which they encode.
[[nodiscard]] std::vector<Filter> filters_of(hid_t creation);

/// Throws h5::Error, naming the filter, if one of them is not installed.
void require_filters(hid_t creation);

/// The name of a filter that cannot write here or might change a cell's bits; empty if none.
[[nodiscard]] std::string unsafe_filter(hid_t creation);

}  // namespace kinfill::io
