#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "core/buffer.hpp"
#include "kinfill/rows.hpp"

namespace kinfill {

inline constexpr double kGap = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

[[nodiscard]] inline bool is_gap(double cell) { return std::isnan(cell); }

/// A row's number in its whole table.
using RowNumber = std::uint64_t;
/// A row's place among those that one rank holds.
using LocalRow = std::uint32_t;
inline constexpr std::size_t kMaxLocalRows = std::numeric_limits<LocalRow>::max() - 1;

class Table {
 public:
  Table() = default;
  Table(std::size_t rows, std::size_t columns)
      : cells_(rows * columns), rows_(rows), columns_(columns) {}

  [[nodiscard]] TableView view() const { return {cells_.data(), rows_, columns_}; }
  [[nodiscard]] TableSpan span() { return {cells_.data(), rows_, columns_}; }

  /// Gives back the memory of the first `rows` rows, whose values become unspecified.
  void discard_front(std::size_t rows) { cells_.discard_front(rows * columns_); }

 private:
  Buffer<double> cells_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

[[nodiscard]] inline std::size_t count_gaps(std::span<const double> cells) {
  std::size_t gaps = 0;
  for (const double cell : cells) gaps += is_gap(cell) ? 1 : 0;
  return gaps;
}

/// A bit for each of up to 64 cells, set if it is observed.
[[nodiscard]] inline std::uint64_t observed_bits(std::span<const double> cells) {
  std::uint64_t observed = 0;
  for (std::size_t j = cells.size(); j-- > 0;) observed = 2 * observed + (is_gap(cells[j]) ? 0 : 1);
  return observed;
}

}  // namespace kinfill
