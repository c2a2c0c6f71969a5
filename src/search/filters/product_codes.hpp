#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "search/tree/column_order.hpp"
#include "search/tree/leaf.hpp"

/// The product filter's number format. It takes half the instructions of the interval filter, but
/// needs one grid to suit the whole table.
///
/// Cells become whole numbers x (query) and y (donor) on that grid, and gaps become zero. Then
///
///     sum of (x - y)^2 over shared columns
///       =  |x|^2 + |y|^2 - 2 x.y  -  y^2 over the query's gaps  -  x^2 over the donor's gaps.
///
/// The product is one 8-bit multiply-add for each pair of columns. The query's gaps are few, and
/// the same in every lane, so stored squares are subtracted for each. The donor's gaps differ by
/// lane: for each *quad* of columns, its four gap bits index a 16-byte table of the query's
/// squares. That table also charges a fixed *toll* for each column that the donor fails to share,
/// which stands in for dividing by the count.
///
/// Whole numbers do not cancel, but lanes wrap. Every rounding is therefore downwards, a bias keeps
/// the result from going below zero, and a result that wraps at the top is still a lower bound.
/// Lanes hold half of the sum.
namespace kinfill::product {

/// Two products of a code and an offset code fit a signed lane.
inline constexpr int kTopCode = 90;
/// Stages are whole *sections* of two quads.
inline constexpr std::size_t kSectionColumns = 8;

[[nodiscard]] constexpr std::size_t sections_in(std::size_t columns) {
  return divide_up(columns, kSectionColumns);
}

/// A leaf's codes for one section are these arrays, in units of half a lane for each row.
inline constexpr std::size_t kPairsAt = 0;    ///< Four arrays of lanes: y.
inline constexpr std::size_t kGapBitsAt = 8;  ///< Two half arrays; lane i has rows i and i + half.
inline constexpr std::size_t kSectionSize = 10;
/// A cell's share of its section and of the norm after it, and its square.
inline constexpr double kBytesPerCell =
    (kSectionSize / 2.0 + 1) * sizeof(Lane) / kSectionColumns + sizeof(Lane);

/// The grid. A cell's code is its distance from the column's centre, in steps.
struct Grid {
  explicit Grid(const ColumnOrder& order);

  /// A function of a column and a cell, which gives NaN for a gap. It holds the arrays' addresses,
  /// or a loop over the columns would fetch those for each.
  [[nodiscard]] auto steps_from_centre() const {
    return [centre = centres.data(), scale = scales.data()](std::size_t column, double cell) {
      return (cell - centre[column]) * scale[column];
    };
  }

  std::vector<double> centres;  ///< By table column.
  std::vector<double> scales;   ///< Steps for each of the column's own units.
  double steps_per_unit = 1;    ///< For each unit of distance.
};

/// `steps` within [-top, top]. NaN becomes -top.
[[nodiscard]] inline double clamped(double steps, double top) {
  return std::min(std::max(-top, steps), top);
}
[[nodiscard]] inline double nearest_code(double steps, double top) {
  return clamped(steps, top) + 0x1.8p52 - 0x1.8p52;
}

struct LeafCodes {
  std::size_t rows = 0;  ///< Two blocks or four. Spare lanes repeat the last row.
  Lane* sections = nullptr;
  Lane* squares = nullptr;  ///< For each column, y^2 / 2.
  /// For each boundary between sections, y^2 / 2 - kTopCode y summed up to it. The second term
  /// undoes the offset in the queries' codes.
  Lane* norms = nullptr;
};

class Donors {
 public:
  Donors(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  /// The most, in steps, that rounding moved any one row.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] const LeafCodes& operator[](const Leaf& leaf) const { return codes_[leaf.number]; }

 private:
  Grid grid_;
  double error_ = 0;
  std::vector<LeafCodes> codes_;
  Buffer<Lane> lanes_;
};

/// Codes a row in table order, and returns how far, in steps, rounding moved it. Clamping does not
/// count, since it only brings rows closer together.
double code_row(std::span<const double> row, const Grid& grid, std::int8_t* codes);
inline constexpr std::int8_t kGapCode = -128;

}  // namespace kinfill::product
