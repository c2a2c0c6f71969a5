#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "method/key.hpp"
#include "method/queries.hpp"
#include "search/tree/column_order.hpp"
#include "search/tree/leaf.hpp"

namespace kinfill {

inline constexpr std::size_t kMaxBatch = 512;

/// A set of a batch's queries, by their slots.
using Slots = std::array<bits::Word, bits::words_for(kMaxBatch)>;

[[nodiscard]] inline Slots first_slots(std::size_t count) {
  Slots slots{};
  Range rest{0, count};
  for (bits::Word& word : slots) word = bits::lowest(rest.take(bits::kPerWord).size());
  return slots;
}

/// One value for each slot, laid out so that a vector holds neighbouring queries.
template <class T>
struct alignas(kBlockBytes) BySlot : std::array<T, kMaxBatch> {};

/// What each query of a batch needs from a subtree whose rows observe only `columns`.
///
/// Gaps outside those columns do not count there, so a rare column's loose limit does not keep a
/// query searching among rows that lack it.
struct Scope {
  explicit Scope(const ColumnOrder& order) : box_scale(order.box_scale()) {}

  /// Brings a slot up to date with its gaps' limits.
  [[gnu::always_inline]] void settle(std::size_t slot, std::span<const Gap> gaps) {
    double key = -1;
    std::uint32_t column = 0;
    RowNumber row = 0;
    for (const Gap& gap : gaps) {
      const bool counts = bits::test(columns, gap.column);
      const double own = counts ? gap.limit.key : -1;
      column = own > key ? gap.column : column;
      key = std::max(key, own);
      row = std::max(row, counts ? gap.limit.row : 0);
    }
    limit[slot] = key;
    loosest_column[slot] = column;
    // The margins cover a box's sum being rounded, or underflowing, in floats.
    const double boxed = widened(std::max(key, 0.0)) * box_scale * box_scale;
    box_limit[slot] = static_cast<float>(std::min(boxed * (1 + 0x1p-16) + 1e-30, 3e38));
    last_row[slot] = key > 0 ? std::numeric_limits<float>::max() : static_cast<float>(row);
  }

  /// The same for an inner scope, which can mostly copy from a current outer one.
  [[gnu::always_inline]] void follow(std::size_t slot, std::span<const Gap> gaps,
                                     const Scope& outer) {
    if (!bits::test(columns, outer.loosest_column[slot])) return settle(slot, gaps);
    limit[slot] = outer.limit[slot];
    box_limit[slot] = outer.box_limit[slot];
    last_row[slot] = outer.last_row[slot];
  }

  /// The highest key that could still win one of the query's gaps; negative if no gap counts.
  BySlot<double> limit{};
  BySlot<std::uint32_t> loosest_column{};  ///< The gap that has that limit.
  BySlot<float> box_limit{};               ///< The limit in box units, rounded up.
  BySlot<float> last_row{};                ///< If the limit is zero, the last row that could win.
  BySlot<float> shared{};  ///< The most columns that a row can share with the query.
  const bits::Word* columns = nullptr;
  double box_scale;
};

}  // namespace kinfill
