#pragma once

#include <memory>

#include "io/sheet.hpp"

namespace kinfill::io {

/// What `io/parquet` gives. That folder is an optional library, loaded only for a run that needs
/// it, so that no other pays the time and memory of loading Arrow.
struct ParquetPlugin {
  std::unique_ptr<Sheet> (*open)(const TableFiles& files, const Flags& flags);
  /// Collective on `comm`. Writes any sheet as a new file.
  void (*export_sheet)(const Collectives& comm, const Sheet& sheet, const Path& target,
                       const Tick& tick);
};

/// Throws InputError if it was not built, or cannot be loaded.
[[nodiscard]] const ParquetPlugin& parquet_plugin();

}  // namespace kinfill::io
