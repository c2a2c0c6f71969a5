#pragma once

#include <cstddef>
#include <span>

#include "core/table.hpp"
#include "method/queries.hpp"
#include "search/tree/column_order.hpp"

namespace kinfill {

/// Some rows of a table as queries, to try a search out. Each asks for its first few gaps, or for
/// the leading column if it has none.
[[nodiscard]] Queries make_probes(TableView table, std::span<const LocalRow> rows,
                                  const ColumnOrder& order, std::size_t k);

}  // namespace kinfill
