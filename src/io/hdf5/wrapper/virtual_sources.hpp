#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

/// The folders in one of HDF5's prefix variables; `origin` stands for "${ORIGIN}".
[[nodiscard]] std::vector<Path> prefix_folders(const char* variable, const Path& origin);

using OpenSource = std::function<h5::Id(hid_t file, const std::string& path)>;

/// Opens each source of a virtual dataset in `own_file`, and throws h5::Error if one is absent or
/// short. Returns whether some mapping has no fixed end.
bool check_virtual_sources(hid_t creation, const Path& own_file, const OpenSource& open_source);

/// For a virtual dataset that grows with its sources, and is not open: throws h5::Error if there is
/// a hole before their end.
void check_for_holes(hid_t file, const std::string& path);

}  // namespace kinfill::io
