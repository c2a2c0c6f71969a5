#include "table/select.hpp"

#include <algorithm>
#include <numeric>

#include "table/parallel.hpp"

namespace kinfill {

std::vector<std::uint32_t> numbers_below(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<LocalRow> rows_with_gaps(TableView table, std::size_t fewest, std::size_t most) {
  Buffer<bool> wanted(table.rows);
  parallel_for(table.rows, table.columns, [&](std::size_t row) {
    const std::size_t gaps = count_gaps(table[row]);
    wanted[row] = gaps >= fewest && gaps <= most;
  });
  std::vector<LocalRow> rows(static_cast<std::size_t>(std::ranges::count(wanted.span(), true)));
  for (std::size_t row = 0, next = 0; next < rows.size(); ++row) {
    rows[next] = static_cast<LocalRow>(row);
    next += wanted[row] ? 1 : 0;
  }
  return rows;
}

Table sample_rows(TableView table, std::size_t count) {
  count = std::min(count, table.rows);
  Table sample(count, table.columns);
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::copy(table[sample_place(i, count, table.rows)], sample.span()[i].begin());
  }
  return sample;
}

}  // namespace kinfill
