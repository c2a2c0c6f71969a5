#include "search/shard_index.hpp"

#include "core/duplicates.hpp"

namespace kinfill {

std::vector<LocalRow> possible_donors(TableView table, std::size_t k) {
  if (table.columns < 2) return {};
  std::vector<LocalRow> rows = rows_with_gaps(GapMask(table), 0, table.columns - 2);
  const Buffer<LocalRow> group = group_duplicates(table, rows);
  Buffer<LocalRow> copies(rows.size());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[kept] = rows[i];
    kept += copies[group[i]]++ < k ? 1 : 0;
  }
  rows.resize(kept);
  return rows;
}

}  // namespace kinfill
