#pragma once

#include <span>
#include <string_view>

#include "io/file.hpp"

/// Whether a file may be written. Each of these throws InputError if not.
namespace kinfill::job {

void check_absent(const io::Path& file);

/// An output must be a regular file, be none of `keep`, and be absent unless `replace` is set.
void check_output(const io::Path& output, bool replace, std::span<const io::Path> keep);

/// A summary or a report may be a stream too. Unless `replace` is set, it may overwrite only what
/// looks like an earlier one, which has `signature` near its start.
void check_side_output(const io::Path& file, bool replace, std::span<const io::Path> keep,
                       std::string_view signature);

}  // namespace kinfill::job
