#pragma once

#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

/// What identifies an object within its file.
[[nodiscard]] hobj_ref_t reference_to(hid_t location, const std::string& path);

/// Every path in `file` that is a hard link to the object.
[[nodiscard]] std::vector<std::string> hard_links_to(hid_t file, hobj_ref_t object);

/// Points the object references in all attributes, dimension scales' among them, at a replacement.
void retarget_references(hid_t file, hobj_ref_t from, hobj_ref_t to);

}  // namespace kinfill::io
