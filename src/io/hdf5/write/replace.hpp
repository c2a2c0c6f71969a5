#pragma once

#include <functional>
#include <string>

#include "io/hdf5/wrapper/dataset.hpp"

namespace kinfill::io {

/// In `copy`, a copy of the file that `old` was opened from, puts a new dataset in its place, with
/// its attributes, links and references. The new one lies in `copy` itself, and no other file is
/// written.
[[nodiscard]] h5::Id replace_dataset(hid_t copy, const Dataset& old,
                                     const std::function<h5::Id(const std::string& path)>& create);

/// Adds a warning if `old` has a filter that its replacement will go without.
void warn_of_lost_filters(const Dataset& old, std::vector<std::string>& warnings);

}  // namespace kinfill::io
