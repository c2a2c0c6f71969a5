#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "search/filters/product_codes.hpp"

/// A second look at a filter's survivors, on a finer grid.
///
/// In a wide table with little structure, keys crowd within a few percent of each other, which
/// 8-bit codes cannot tell apart. These 12-bit codes can, and take a quarter of the memory traffic
/// that an exact key does.
namespace kinfill::fine {

using Code = std::int16_t;

inline constexpr int kTopCode = 2047;
/// A query's code less a donor's is above 2 kTopCode if either is a gap.
inline constexpr Code kQueryGap = 16000;
inline constexpr Code kDonorGap = -16000;

/// Rows are padded with gaps to whole vectors.
[[nodiscard]] constexpr std::size_t padded(std::size_t columns) {
  return round_up(columns, kBlockRows);
}

class Donors {
 public:
  Donors(TableView table, product::Grid coarse);

  [[nodiscard]] std::span<const Code> operator[](LocalRow row) const {
    return codes_.span().subspan(row * width_, width_);
  }

  void code_row(std::span<const double> row, Code gap, Code* codes) const;

  /// The highest sum of squared code differences that a pair within `limit` can have. Rounding
  /// moves each of its `shared` differences by at most one step.
  [[nodiscard]] double ceiling(double limit, std::size_t shared) const;

 private:
  product::Grid grid_;
  std::size_t width_;
  Buffer<Code> codes_;
};

}  // namespace kinfill::fine
