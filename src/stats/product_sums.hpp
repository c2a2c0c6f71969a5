#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"

namespace kinfill {

/// For each pair of columns of whole numbers, the sum of their products over some rows. Nothing is
/// rounded, so rows can be added and taken away in any order, by any ranks and threads.
class ProductSums {
 public:
  using Cells = Rows<const std::int64_t>;
  /// With no cell larger, the sums over 2^33 rows fit.
  static constexpr std::int64_t kLargestCell = std::int64_t{1} << 47;

  /// For a loop over scattered `rows` that is at place `i`: starts to load one that is soon to
  /// come.
  static void fetch_ahead(Cells table, std::span<const LocalRow> rows, std::size_t i) {
    constexpr std::size_t kAhead = 6;
    if (i + kAhead >= rows.size()) return;
    for (std::size_t j = 0; j < table.columns; j += 8)
      __builtin_prefetch(&table[rows[i + kAhead]][j]);
  }

  ProductSums(Cells table, std::span<const LocalRow> rows);

  [[nodiscard]] double operator()(std::size_t a, std::size_t b) const {
    return static_cast<double>(sums_[place(a, b)]);
  }

  /// Collective on `comm`. The sums over all ranks' rows, but for those of their `parts`.
  [[nodiscard]] ProductSums total_without(const ProductSums& part, const Collectives& comm) const;
  /// For a change in one column of some rows, whose sums were `before`.
  void update(Cells table, std::span<const LocalRow> rows, std::size_t column,
              const ProductSums& before);

 private:
  __extension__ using Sum = __int128;

  [[nodiscard]] static std::size_t place(std::size_t a, std::size_t b) {
    return a < b ? place(b, a) : a * (a + 1) / 2 + b;
  }
  /// `columns` are all of them, or one. Adds to the sums in which they take part.
  void add(Cells table, std::span<const LocalRow> rows, Range columns);

  std::vector<Sum> sums_;  ///< A lower triangle.
};

}  // namespace kinfill
