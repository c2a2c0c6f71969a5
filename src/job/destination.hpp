#pragma once

#include <span>
#include <string_view>

#include "io/sheet.hpp"

/// Whether a file may be written. Each of these throws InputError if not.
namespace kinfill::job {

void check_absent(const io::Path& file);

/// An output must be a regular file, be none of `keep`, and be absent unless `replace` is set.
void check_output(const io::Path& output, bool replace, std::span<const io::Path> keep,
                  bool may_be_folder = false);

void check_outside(const io::Path& file, const io::Path& folder);

/// A folder may be replaced by the copy of `input` only if that has a file for each one in it.
void check_has_only_copies(const io::Path& output, const io::Sheet& input);

/// A summary or a report may be a stream too. Unless `replace` is set, it may overwrite only what
/// looks like an earlier one, which has `signature` near its start.
void check_side_output(const io::Path& file, bool replace, std::span<const io::Path> keep,
                       std::string_view signature);

}  // namespace kinfill::job
