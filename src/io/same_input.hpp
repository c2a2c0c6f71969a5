#pragma once

#include "io/sheet.hpp"

namespace kinfill::io {

/// Collective on `comm`. Throws unless every rank's files for this sheet hold the same bytes. One
/// name may lead to different files on different nodes. If it does, each copy is read once.
void check_same_on_all_ranks(const Collectives& comm, const Sheet& sheet, const Tick& tick);

}  // namespace kinfill::io
