#include "stats/product_sums.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/parallel.hpp"

namespace kinfill {

ProductSums::ProductSums(Cells table, std::span<const LocalRow> rows)
    : sums_(place(table.columns, 0)) {
  add(table, rows, {0, table.columns});
}

void ProductSums::add(Cells table, std::span<const LocalRow> rows, Range columns) {
  constexpr std::size_t kAtOnce = 64;  // Each sum is loaded and stored once for this many rows.
  constexpr std::size_t kLeastPieceRows = 4 * kAtOnce;
  std::mutex adding;
  const std::size_t grain = round_up(divide_up(rows.size() + 1, thread_count()), kLeastPieceRows);
  parallel_pieces(rows.size(), grain, [&](Range rest) {
    std::vector<Sum> own(sums_.size());
    std::vector<std::array<std::int64_t, kAtOnce>> cells(table.columns);
    while (!rest.empty()) {
      const Range some = rest.take(kAtOnce);
      for (std::size_t i = 0; i < some.size(); ++i) {
        fetch_ahead(table, rows, some.begin + i);
        const auto row = table[rows[some.begin + i]];
        for (std::size_t j = 0; j < row.size(); ++j) cells[j][i] = row[j];
      }
      for (auto& column : cells) std::ranges::fill(std::span(column).subspan(some.size()), 0);
      for (std::size_t a = columns.begin; a < columns.end; ++a) {
        for (std::size_t b = 0; b < (columns.size() == 1 ? table.columns : a + 1); ++b) {
          Sum sum = 0;
#pragma GCC unroll 64
          for (std::size_t i = 0; i < kAtOnce; ++i) sum += Sum{cells[a][i]} * cells[b][i];
          own[place(a, b)] += sum;
        }
      }
    }
    const std::scoped_lock lock(adding);
    for (std::size_t i = 0; i < own.size(); ++i) sums_[i] += own[i];
  });
}

void ProductSums::update(Cells table, std::span<const LocalRow> rows, std::size_t column,
                         const ProductSums& before) {
  for (std::size_t j = 0; j < table.columns; ++j)
    sums_[place(column, j)] -= before.sums_[place(column, j)];
  add(table, rows, {column, column + 1});
}

ProductSums ProductSums::total_without(const ProductSums& part, const Collectives& comm) const {
  ProductSums total = *this;
  for (std::size_t i = 0; i < sums_.size(); ++i) total.sums_[i] -= part.sums_[i];
  if (comm.size() == 1) return total;
  // Each goes as three digits, which leave room in their words for the carries.
  constexpr int kBits = 43;
  constexpr Sum kBase = Sum{1} << kBits;
  std::vector<std::array<std::int64_t, 3>> digits;
  for (const Sum sum : total.sums_) {
    digits.push_back({static_cast<std::int64_t>(sum & (kBase - 1)),
                      static_cast<std::int64_t>(sum >> kBits & (kBase - 1)),
                      static_cast<std::int64_t>(sum >> 2 * kBits)});
  }
  comm.sum_each(std::span(digits));
  for (std::size_t i = 0; i < digits.size(); ++i)
    total.sums_[i] = (digits[i][2] * kBase + digits[i][1]) * kBase + digits[i][0];
  return total;
}

}  // namespace kinfill
