#include "table/means.hpp"

#include <array>
#include <mutex>

#include "table/parallel.hpp"

namespace kinfill {
namespace {

// A thread sums one tile at a time, so its sums stay in cache however wide the table is.
constexpr std::size_t kTileColumns = 64;
constexpr std::size_t kTileRows = 4096;
static_assert(kTileRows <= ExactSum::kMaxAdds);
constexpr std::size_t kColumnsAtOnce = 4096;

std::vector<ExactSum> sum_columns(TableView table, Range columns) {
  std::vector<ExactSum> sums(columns.size());
  std::mutex merging;
  const std::size_t across = divide_up(columns.size(), kTileColumns);
  const std::size_t down = divide_up(table.rows, kTileRows);
  parallel_for(across * down, kTileRows * kTileColumns, [&](std::size_t tile) {
    const Range strip = Range{0, columns.size()}.part(tile % across, across);
    const Range rows = Range{0, table.rows}.part(tile / across, down);
    std::array<ExactSum, kTileColumns> partial;
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const auto cells = table[row].subspan(columns.begin + strip.begin, strip.size());
      for (std::size_t j = 0; j < cells.size(); ++j) partial[j].add(cells[j]);
    }
    const std::scoped_lock lock(merging);
    for (std::size_t j = 0; j < strip.size(); ++j) sums[strip.begin + j].merge(partial[j]);
  });
  return sums;
}

}  // namespace

std::vector<double> column_means(TableView table, const CombineSums& combine) {
  std::vector<double> means;
  means.reserve(table.columns);
  for (Range rest{0, table.columns}; !rest.empty();) {
    std::vector<ExactSum> sums = sum_columns(table, rest.take(kColumnsAtOnce));
    if (combine) combine(sums);
    for (const ExactSum& sum : sums) means.push_back(sum.mean());
  }
  return means;
}

}  // namespace kinfill
