#pragma once

#include <span>

#include "io/file.hpp"

namespace kinfill::io {

/// Sets the mode, group and access control list of `files` so that nobody but their owner can read
/// them who cannot read every one of `models`. Models that do not exist are passed over.
void restrict_access(std::span<const Path> files, std::span<const Path> models);

}  // namespace kinfill::io
