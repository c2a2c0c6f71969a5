#pragma once

#include <span>

#include "core/buffer.hpp"
#include "core/table.hpp"

namespace kinfill {

/// Groups the chosen rows of `table` that have identical bits.
///
/// Element i is the position in `chosen` of the row that stands for `chosen[i]`. Which of the
/// copies that is may differ from run to run; it stands for itself.
[[nodiscard]] Buffer<LocalRow> group_duplicates(TableView table, std::span<const LocalRow> chosen);

}  // namespace kinfill
