#pragma once

#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

/// Opens a dataset, and adds to `files` every file that its cells come from.
///
/// HDF5 makes up cells for a source that is absent or short, so that is an h5::Error here.
[[nodiscard]] h5::Id open_with_sources(hid_t file, const std::string& path,
                                       std::vector<Path>& files);

}  // namespace kinfill::io
