#pragma once

#include <cstddef>
#include <span>

#include "core/bits.hpp"
#include "core/table.hpp"

namespace kinfill {

/// Which cells of a table are gaps. It still says so once they have been filled.
class GapMask {
 public:
  [[nodiscard]] static constexpr std::size_t bytes_per_row(std::size_t columns) {
    return bits::words_for(columns) * sizeof(bits::Word);
  }

  explicit GapMask(TableView table);
  /// A copy of some rows of another.
  GapMask(const GapMask& whole, Range rows);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// A row's gaps, as a set of columns.
  [[nodiscard]] std::span<const bits::Word> operator[](std::size_t row) const {
    return words_.span().subspan(row * row_words_, row_words_);
  }
  /// The same, so that gaps that are to stay can be taken out.
  [[nodiscard]] std::span<bits::Word> edit(std::size_t row) {
    return words_.span().subspan(row * row_words_, row_words_);
  }

  /// Makes every other cell of a row a gap, which leaves only its fills.
  void erase_observed(std::size_t row, std::span<double> cells) const;

 private:
  std::size_t rows_;
  std::size_t row_words_;
  Buffer<bits::Word> words_;
};

}  // namespace kinfill
