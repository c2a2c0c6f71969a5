#pragma once

#include <memory>

#include "io/sheet.hpp"

namespace kinfill::io {

/// Hive's partitions: a folder named `key=value` gives that value to the rows of every file within
/// it. Returns `sheet` with a column added for each key that its files do not have themselves.
[[nodiscard]] std::unique_ptr<Sheet> with_partitions(std::unique_ptr<Sheet> sheet,
                                                     const TableFiles& files);

}  // namespace kinfill::io
