#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/bits.hpp"
#include "core/table.hpp"

namespace kinfill {

/// A filter gives each row of a leaf one 16-bit lane, and leaves in it a lower bound on the row's
/// sum with the query. The lane holds two 8-bit codes, for a *pair* of columns, on the way.
using Lane = std::uint16_t;

inline constexpr std::size_t kLeafRows = 128;
/// The bytes in the widest vector of any instruction set.
inline constexpr std::size_t kBlockBytes = 64;
inline constexpr std::size_t kBlockRows = kBlockBytes / sizeof(Lane);

/// Columns are summed in *stages* of at most this many, whose codes stay in the first cache. After
/// each, a query can be dropped.
inline constexpr std::size_t kStageColumns = 64;

/// A stage's sum is shifted right by this many bits before it joins the total, to make room.
/// Grids are chosen so that a stage's sum for near rows takes under half of a lane.
[[nodiscard]] constexpr int stage_shift(std::size_t columns) {
  int shift = 0;
  while (2 * kStageColumns << shift < columns) ++shift;
  return shift;
}

[[nodiscard]] constexpr std::size_t pairs_in(std::size_t columns) { return divide_up(columns, 2); }

/// Rounds down. NaN becomes the highest value.
[[nodiscard]] inline Lane to_lane(double value) {
  return static_cast<Lane>(static_cast<int>(std::min(65535.0, value)));
}

/// The highest total that a row can have if its key is within some limit.
struct Ceiling {
  double base;
  double per_shared;  ///< Never negative.

  /// For a row that shares at most `shared` columns with the query.
  [[nodiscard]] Lane at(double shared) const {
    return to_lane(base + per_shared * shared);  // An infinite limit makes a NaN at none.
  }
};

/// A set of a leaf's rows.
using RowSet = std::array<bits::Word, bits::words_for(kLeafRows)>;

[[nodiscard]] inline RowSet first_rows(std::size_t count) {
  static_assert(kLeafRows == 2 * bits::kPerWord);
  const std::size_t low = std::min(count, bits::kPerWord);
  return {bits::lowest(low), bits::lowest(count - low)};
}

/// Which cells of a leaf are observed, by row and by column.
struct Leaf {
  static constexpr double kBytesPerCell = 2.0 / 8;  ///< A bit in each of the two arrays.
  static constexpr std::size_t kMostLacking = 7;

  std::span<const LocalRow> members;
  std::size_t number = 0;  ///< Its place among the leaves, by which a filter finds its codes.
  /// For each table column, the rows that observe it.
  const RowSet* observers = nullptr;
  /// For each row, the table columns that it observes, in whole bytes.
  const std::uint8_t* row_columns = nullptr;

  /// One word of a row's columns. Bits past the table's width are arbitrary.
  [[nodiscard]] bits::Word columns_of(std::size_t row, std::size_t word, std::size_t width) const {
    static_assert(std::endian::native == std::endian::little);
    bits::Word columns = 0;
    std::memcpy(&columns, row_columns + row * divide_up(width, 8) + word * sizeof columns,
                sizeof columns);
    return columns;
  }

  /// The rows that lack at most `allowed` of some columns, which is at most kMostLacking.
  [[nodiscard, gnu::always_inline]] RowSet rows_sharing(std::span<const bits::Word> columns,
                                                        std::size_t allowed) const {
    std::array<RowSet, kMostLacking + 1> lacking_at_most;
    std::fill_n(lacking_at_most.begin(), allowed + 1, first_rows(members.size()));
    for (const std::size_t column : bits::Members(columns)) {
      const RowSet& seen = observers[column];
      for (std::size_t count = allowed; count > 0; --count) {
        for (std::size_t w = 0; w < seen.size(); ++w)
          lacking_at_most[count][w] =
              (lacking_at_most[count][w] & seen[w]) | lacking_at_most[count - 1][w];
      }
      lacking_at_most[0] = bits::common(lacking_at_most[0], seen);
      if (!bits::any(lacking_at_most[allowed])) break;
    }
    return lacking_at_most[allowed];
  }
};

}  // namespace kinfill
