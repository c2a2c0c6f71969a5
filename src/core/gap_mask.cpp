#include "core/gap_mask.hpp"

#include <algorithm>
#include <array>

#include "core/parallel.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kHalfWord = bits::kPerWord / 2;
constexpr auto kPowersOfTwo = [] {
  std::array<double, kHalfWord> powers{};
  for (std::size_t j = 0; j < kHalfWord; ++j) powers[j] = static_cast<double>(bits::Word{1} << j);
  return powers;
}();

/// A bit for each of up to 64 cells, set if it is a gap. Each half is summed as doubles, which is
/// exact and, unlike shifts, can be vectorised for any CPU.
bits::Word gap_bits(std::span<const double> cells) {
  bits::Word word = 0;
  for (std::size_t first = 0; first < cells.size(); first += kHalfWord) {
    const std::size_t count = std::min(kHalfWord, cells.size() - first);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t j = 0; j < count; ++j) {
      const double power = kPowersOfTwo[j];
      sum += is_gap(cells[first + j]) ? power : 0.0;
    }
    word |= bits::Word{static_cast<std::uint32_t>(sum)} << first;
  }
  return word;
}

}  // namespace

GapMask::GapMask(TableView table)
    : rows_(table.rows), row_words_(bits::words_for(table.columns)), words_(rows_ * row_words_) {
  parallel_for(rows_, table.columns, [&](std::size_t row) {
    Range rest{0, table.columns};
    for (bits::Word& word : words_.span().subspan(row * row_words_, row_words_)) {
      const Range columns = rest.take(bits::kPerWord);
      word = gap_bits(table[row].subspan(columns.begin, columns.size()));
    }
  });
}

GapMask::GapMask(const GapMask& whole, Range rows)
    : rows_(rows.size()), row_words_(whole.row_words_), words_(rows_ * row_words_) {
  std::copy_n(whole.words_.data() + rows.begin * row_words_, words_.size(), words_.data());
}

void GapMask::erase_observed(std::size_t row, std::span<double> cells) const {
  const bits::Word* gaps = (*this)[row].data();
  for (std::size_t j = 0; j < cells.size(); ++j) cells[j] = bits::test(gaps, j) ? cells[j] : kGap;
}

}  // namespace kinfill
