#pragma once

#include "io/sheet.hpp"

namespace kinfill::io::pq {

/// Collective on `comm`. Writes any sheet as a new file, whose columns are integers, doubles or
/// text.
void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target,
                  const Tick& tick);

}  // namespace kinfill::io::pq
