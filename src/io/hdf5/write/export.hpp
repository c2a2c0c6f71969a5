#pragma once

#include "io/sheet.hpp"

namespace kinfill::io::h5 {

/// Collective on `comm`. Writes any sheet as a new HDF5 file: its numbers as the matrix /X, with
/// their names in the attribute "columns", and each other column as /text/NAME. The matrix is of
/// float64, or of bytes if the sheet is all `flags`.
void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target, bool flags,
                  const Tick& tick);

}  // namespace kinfill::io::h5
