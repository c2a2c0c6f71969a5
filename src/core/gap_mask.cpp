#include "core/gap_mask.hpp"

#include "core/parallel.hpp"

namespace kinfill {

GapMask::GapMask(TableView table)
    : rows_(table.rows), row_words_(bits::words_for(table.columns)), words_(rows_ * row_words_) {
  parallel_for(rows_, table.columns, [&](std::size_t row) {
    Range rest{0, table.columns};
    for (bits::Word& word : words_.span().subspan(row * row_words_, row_words_)) {
      const Range columns = rest.take(bits::kPerWord);
      word = observed_bits(table[row].subspan(columns.begin, columns.size())) ^
             bits::lowest(columns.size());
    }
  });
}

void GapMask::erase_observed(TableSpan table) const {
  parallel_for(rows_, table.columns, [&](std::size_t row) {
    const bits::Word* gaps = (*this)[row].data();
    for (std::size_t j = 0; j < table.columns; ++j)
      table[row][j] = bits::test(gaps, j) ? table[row][j] : kGap;
  });
}

}  // namespace kinfill
