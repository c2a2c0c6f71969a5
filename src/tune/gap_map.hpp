#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/range.hpp"
#include "core/table.hpp"

namespace kinfill::tune {

/// Where a table's gaps lie, counted in a grid that is small whatever the table's size.
class GapMap {
 public:
  GapMap(RowNumber rows, std::size_t columns)
      : rows_(rows),
        columns_(columns),
        down_(std::min<RowNumber>(rows, 100)),
        across_(std::min<std::size_t>(columns, 125)),
        gaps_(down_ * across_),
        cells_(down_ * across_) {}

  void add(RowNumber row, std::span<const double> cells) {
    const std::size_t first = row / divide_up(rows_, down_) * across_;
    for (std::size_t x = 0; x < across_; ++x) {
      const Range strip = columns_at(x);
      gaps_[first + x] += count_gaps(cells.subspan(strip.begin, strip.size()));
      cells_[first + x] += strip.size();
    }
  }
  /// Collective on `comm`.
  void merge_all(const Collectives& comm) {
    comm.sum_words(gaps_);
    comm.sum_words(cells_);
  }

  [[nodiscard]] std::size_t down() const {
    return rows_ == 0 ? 0 : divide_up(rows_, divide_up(rows_, down_));
  }
  [[nodiscard]] std::size_t across() const { return across_; }
  [[nodiscard]] Range columns_at(std::size_t x) const {
    return Range{0, columns_}.part(x, across_);
  }
  [[nodiscard]] double share_at(std::size_t y, std::size_t x) const {
    return static_cast<double>(gaps_[y * across_ + x]) /
           static_cast<double>(cells_[y * across_ + x]);
  }

 private:
  RowNumber rows_;
  std::size_t columns_;
  std::size_t down_;
  std::size_t across_;
  std::vector<std::uint64_t> gaps_;
  std::vector<std::uint64_t> cells_;
};

}  // namespace kinfill::tune
