#pragma once

#include "io/sheet.hpp"

/// Copying that the ranks share. Each function is collective on `comm`, and calls `tick` often.
namespace kinfill::io {

/// Copies some bytes of one file to an offset in another.
void copy_together(const Collectives& comm, const Path& from, Range bytes, const Path& to,
                   std::uint64_t offset, const Tick& tick);

void copy_file(const Collectives& comm, const Path& from, const Path& to, const Tick& tick);

}  // namespace kinfill::io
