#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "search/tree/column_order.hpp"
#include "search/tree/leaf.hpp"

/// The interval filter's number format. It adapts to any scale and gap rate.
///
/// Each leaf lays its own grid over its rows, and a cell's code is the number of its nearest grid
/// point, clamped to the grid. A cell is held as the interval [code, code + 1] and a gap as
/// [0, 255]. The space between two intervals, `max(0, low_a - high_b, low_b - high_a)`, is then
/// never more than the cells' true difference in steps, and is zero if either is a gap. Saturating
/// subtraction computes it with no masks, and sums that saturate or round down stay lower bounds.
namespace kinfill::interval {

inline constexpr unsigned kTopCode = 127;  ///< The multiplier reads one operand as signed.

/// Values for four pairs of columns, laid out for vector loads.
struct alignas(4 * sizeof(double)) PairValues {
  static constexpr std::size_t kPairs = 4;
  std::array<double, kPairs> even;
  std::array<double, kPairs> odd;
};

[[nodiscard]] constexpr std::size_t groups_in(std::size_t columns) {
  return divide_up(pairs_in(columns), PairValues::kPairs);
}

struct LeafCodes {
  std::size_t rows = 0;  ///< Whole blocks. Spare lanes repeat the last row.
  double steps_per_unit = 0;
  PairValues* origins = nullptr;  ///< The value at code 0 in each column.
  Lane* lanes = nullptr;          ///< For each pair, `rows` low codes and then `rows` high ones.
  bits::Word* pairs = nullptr;    ///< The pairs of which some row observes a column.
  /// A tight leaf's grid is too short to rule it out for a query whose neighbours are far away. For
  /// those it has a second, with the step of the shard's looser leaves.
  const LeafCodes* coarse = nullptr;
};

class Donors {
 public:
  /// With fewer columns, boxes rule tight leaves out.
  static constexpr std::size_t kLeastColumnsForCoarse = 20;

  /// On each grid, a cell has two codes, and a share of its column's origin.
  [[nodiscard]] static constexpr double bytes_per_cell(std::size_t columns) {
    return (columns < kLeastColumnsForCoarse ? 1 : 2) *
           (sizeof(Lane) + double{sizeof(double)} / kLeafRows);
  }

  Donors(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order);

  [[nodiscard]] const LeafCodes& operator[](const Leaf& leaf) const {
    return own_.codes[leaf.number];
  }
  /// Metric::factors, in the order in which the filter takes the columns.
  [[nodiscard]] const PairValues* factors() const { return factors_.data(); }

 private:
  struct Layer {
    Layer() = default;
    Layer(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order,
          double least_step);

    std::vector<LeafCodes> codes;
    Buffer<PairValues> origins;
    Buffer<Lane> lanes;
    Buffer<bits::Word> pairs;
  };

  std::vector<PairValues> factors_;
  Layer own_;
  Layer coarse_;
};

/// A query, ready to be put on any leaf's grid.
struct Query {
  struct Group {
    PairValues values;  ///< Zero for a gap.
    /// A pair's codes are one word: two lanes of low codes, then two of high. These bits of it
    /// belong to gaps.
    std::array<std::uint64_t, PairValues::kPairs> gap_bits;
  };
  static constexpr std::size_t kBytesPerColumn = sizeof(Group) / PairValues::kPairs / 2;

  std::vector<Group> groups;
  std::vector<bits::Word> pairs;  ///< The pairs of which it observes a column.

  void assign(std::span<const double> row, const ColumnOrder& order);
};

}  // namespace kinfill::interval
