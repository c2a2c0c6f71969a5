#include "core/select.hpp"

#include <algorithm>
#include <numeric>

#include "core/bits.hpp"
#include "core/parallel.hpp"

namespace kinfill {

std::vector<std::uint32_t> numbers_below(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Buffer<std::uint32_t> gaps_by_row(TableView table) {
  Buffer<std::uint32_t> gaps(table.rows);
  parallel_for(table.rows, table.columns, [&](std::size_t row) {
    gaps[row] = static_cast<std::uint32_t>(count_gaps(table[row]));
  });
  return gaps;
}

std::vector<LocalRow> rows_with_gaps(const Buffer<std::uint32_t>& gaps, std::size_t fewest,
                                     std::size_t most) {
  const auto wanted = [&](std::uint32_t count) { return count >= fewest && count <= most; };
  std::vector<LocalRow> rows(static_cast<std::size_t>(std::ranges::count_if(gaps.span(), wanted)));
  for (std::size_t row = 0, next = 0; next < rows.size(); ++row) {
    rows[next] = static_cast<LocalRow>(row);
    next += wanted(gaps[row]) ? 1 : 0;
  }
  return rows;
}

ObservedCells::ObservedCells(TableView table) : words_(bits::words_for(table.cells().size())) {
  parallel_for(words_.size(), bits::kPerWord, [&](std::size_t w) {
    const Range word = Range{w * bits::kPerWord, table.cells().size()}.take(bits::kPerWord);
    words_[w] = observed_bits(table.cells().subspan(word.begin, word.size()));
  });
}

void ObservedCells::erase_from(TableSpan table) const {
  parallel_for(words_.size(), bits::kPerWord, [&](std::size_t w) {
    for (const std::size_t bit : bits::Members({&words_[w], 1}))
      table.data[w * bits::kPerWord + bit] = kGap;
  });
}

Table copy_of(TableView table) {
  Table copy(table.rows, table.columns);
  parallel_pieces(table.cells().size(), 2 * kMiB / sizeof(double), [&](Range piece) {
    std::ranges::copy(table.cells().subspan(piece.begin, piece.size()),
                      copy.span().data + piece.begin);
  });
  return copy;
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
