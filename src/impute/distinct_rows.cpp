#include "impute/distinct_rows.hpp"

#include <algorithm>

#include "core/duplicates.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"

namespace kinfill {

DistinctRows::DistinctRows(TableView block, const GapMask& gaps, bool keeps_copies)
    : rows(rows_with_gaps(gaps, 1, block.columns)), copies(rows.size(), 1) {
  if (keeps_copies) return;
  Buffer<LocalRow> originals = group_duplicates(block, rows);
  std::size_t count = 0;
  for (LocalRow i = 0; i < rows.size(); ++i) {
    // Rows with the same cells may differ in which of their gaps are to stay.
    if (originals[i] != i && !std::ranges::equal(gaps[rows[i]], gaps[rows[originals[i]]]))
      originals[i] = i;
    count += originals[i] != i ? 1 : 0;
  }
  repeats_.reserve(count);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (originals[i] == i) continue;
    ++copies[originals[i]];
    repeats_.emplace_back(rows[i], rows[originals[i]]);
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[kept] = rows[i];
    copies[kept] = copies[i];
    kept += originals[i] == i ? 1 : 0;
  }
  rows.resize(kept);
  copies.resize(kept);
}

void DistinctRows::copy_fills(TableSpan block) const {
  parallel_for(repeats_.size(), block.columns, [&](std::size_t i) {
    std::ranges::copy(block[repeats_[i].second], block[repeats_[i].first].begin());
  });
}

}  // namespace kinfill
