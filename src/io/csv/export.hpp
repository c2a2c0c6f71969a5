#pragma once

#include "io/sheet.hpp"

namespace kinfill::io::csv {

/// Collective on `comm`. Writes any sheet as a new text file, with a header if it has names.
void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target,
                  const Format& format, const Tick& tick);

}  // namespace kinfill::io::csv
