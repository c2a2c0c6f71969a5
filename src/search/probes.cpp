#include "search/probes.hpp"

namespace kinfill {

Queries make_probes(TableView table, std::span<const LocalRow> rows, const ColumnOrder& order,
                    std::size_t k) {
  constexpr std::size_t kMostGaps = 64;
  Queries probes(table.columns, k, rows.size() * kMostGaps * Queries::bytes_per_gap(k));
  for (const LocalRow number : rows) {
    const auto row = table[number];
    probes.add_query(row.data());
    std::size_t gaps = 0;
    for (std::uint32_t j = 0; j < row.size() && gaps < kMostGaps; ++j) {
      if (!is_gap(row[j])) continue;
      probes.add_gap(j);
      ++gaps;
    }
    if (gaps == 0) probes.add_gap(order.all().front());
  }
  return probes;
}

}  // namespace kinfill
