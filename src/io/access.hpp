#pragma once

#include <span>

#include "io/file.hpp"

namespace kinfill::io {

/// Sets the mode, group and access control list of `file` so that nobody but its owner can read it
/// who cannot read every one of `models`. Models that do not exist are passed over.
void restrict_access(const Path& file, std::span<const Path> models);

}  // namespace kinfill::io
