#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <vector>

#include "core/bits.hpp"
#include "core/random.hpp"
#include "core/table.hpp"
#include "learn/kernels/components.hpp"

namespace kinfill::learn {

/// Which rows of a sample lack each column, for counting the gaps that columns have in common.
class ColumnGaps {
 public:
  explicit ColumnGaps(TableView sample)
      : rows_(sample.rows), words_(bits::words_for(sample.rows)), sets_(sample.columns * words_) {
    for (std::size_t row = 0; row < sample.rows; ++row) {
      for (std::size_t j = 0; j < sample.columns; ++j)
        bits::add(&sets_[j * words_], row, is_gap(sample[row][j]));
    }
    for (std::size_t j = 0; j < sample.columns; ++j) counts_.push_back(count_both(j, j));
    constexpr std::size_t kMostTabulated = 256;
    for (std::size_t a = 0; a < sample.columns && sample.columns <= kMostTabulated; ++a) {
      for (std::size_t b = 0; b <= a; ++b) pairs_.push_back(count_both(a, b));
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t in(std::size_t column) const { return counts_[column]; }
  [[nodiscard]] std::size_t in_both(std::size_t a, std::size_t b) const {
    return pairs_.empty() ? count_both(a, b) : pairs_[entry(a, b)];
  }
  [[nodiscard]] std::size_t in_neither(std::size_t a, std::size_t b) const {
    return rows_ + in_both(a, b) - in(a)-in(b);
  }
  [[nodiscard]] bool has(std::size_t row, std::size_t column) const {
    return bits::test(&sets_[column * words_], row);
  }
  /// Whether to hide `other` too, in a trial of `column` that copies a real row which lacks both.
  ///
  /// The trial's row has gaps of its own already. So this is true only with the chance that brings
  /// the two rates level. Where gaps are independent, that is none.
  [[nodiscard]] bool goes_with(std::size_t column, std::size_t other, Random& random) const {
    const auto lacking = static_cast<double>(in(column));
    const auto both = static_cast<double>(in_both(column, other));
    const auto all = static_cast<double>(in(other));
    const double by_chance = all * lacking / static_cast<double>(rows_);
    if (both - 1 < by_chance + 3 * std::sqrt(by_chance)) return false;
    const double beside_gap = both / lacking;
    const double beside_value = (all - both) / (static_cast<double>(rows_) - lacking);
    return random.uniform() * beside_gap * (1 - beside_value) < beside_gap - beside_value;
  }
  /// The consecutive rows that lack `column`, around one that does.
  [[nodiscard]] Range run_at(std::size_t row, std::size_t column) const {
    Range run{row, row + 1};
    // A whole word at a time, where it is all gaps.
    const auto stride = [&](std::size_t edge, std::size_t next) {
      const bool is_full = edge % bits::kPerWord == 0 &&
                           sets_[column * words_ + next / bits::kPerWord] == ~bits::Word{0};
      return is_full ? bits::kPerWord : 1;
    };
    while (run.begin > 0 && has(run.begin - 1, column))
      run.begin -= stride(run.begin, run.begin - 1);
    while (run.end < rows_ && has(run.end, column)) run.end += stride(run.end, run.end);
    return run;
  }
  /// `n` is below `in(column)`.
  [[nodiscard]] std::size_t nth_row_lacking(std::size_t column, std::size_t n) const {
    const bits::Word* set = &sets_[column * words_];
    std::size_t w = 0;
    for (; n >= bits::count({set + w, 1}); ++w) n -= bits::count({set + w, 1});
    bits::Cursor row({set + w, 1});
    for (; n > 0; --n) ++row;
    return w * bits::kPerWord + *row;
  }

 private:
  [[nodiscard]] std::size_t count_both(std::size_t a, std::size_t b) const {
    std::size_t count = 0;
    for (std::size_t w = 0; w < words_; ++w)
      count +=
          static_cast<std::size_t>(std::popcount(sets_[a * words_ + w] & sets_[b * words_ + w]));
    return count;
  }

  std::size_t rows_;
  std::size_t words_;
  std::vector<bits::Word> sets_;
  std::vector<std::size_t> counts_;
  std::vector<std::size_t> pairs_;  ///< A lower triangle, if the columns are few.
};

}  // namespace kinfill::learn
