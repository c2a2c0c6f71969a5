#pragma once

#include <cstdint>
#include <vector>

#include "core/collectives.hpp"
#include "core/range.hpp"
#include "core/table.hpp"

namespace kinfill {

/// What one pass over a table shows of each column. It serves hints, and never decides a fill.
class Profile {
 public:
  struct Column {
    std::uint64_t observed;
    std::uint64_t zeros;
    double lowest;
    double next_lowest;  ///< The lowest of the other values; infinite if there is none.
    double highest;
    double variance;  ///< Roughly.
    bool is_whole;
    bool rises;  ///< Each cell is above the one before it.
  };

  explicit Profile(std::size_t columns = 0);

  void add(TableView block);
  /// Collective on `comm`. Takes in the other ranks' rows.
  void merge_all(const Collectives& comm);

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return width_; }
  [[nodiscard]] Column operator[](std::size_t j) const;
  [[nodiscard]] std::uint64_t gaps() const;
  [[nodiscard]] std::vector<std::uint64_t> gaps_by_column() const;

 private:
  enum Figure : std::uint8_t {
    // The highest value, and the highest two of the values' negatives.
    kTop,
    kNegatedBottom,
    kNegatedAboveBottom,
    // Sums.
    kCount,
    kSum,
    kSquares,
    kFractions,
    kFalls,
    kZeros,
    kFigures
  };

  [[nodiscard]] double* figure(Figure which) { return &figures_[which * width_]; }
  [[nodiscard]] double at(Figure which, std::size_t column) const {
    return figures_[which * width_ + column];
  }
  void add_rows(TableView rows, std::size_t first_column);
  void merge(const Profile& other, std::size_t first_column);
  void merge_columns(Range columns, const Collectives& comm);

  std::size_t width_;
  std::uint64_t rows_ = 0;
  std::vector<double> figures_;
};

}  // namespace kinfill
