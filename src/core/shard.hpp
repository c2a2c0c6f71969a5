#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "core/collectives.hpp"
#include "core/table.hpp"

namespace kinfill {

/// Where a training row lies: its shard's number times 2^32, plus its place in that shard. It is a
/// double so that a donor can carry it in place of a value.
using Address = double;
inline constexpr double kAddressesPerShard = 0x1p32;

/// Some rows of a training table, in the order they have there. Somebody else owns them.
struct ShardView {
  TableView cells;
  /// Each row's number in the whole table; empty if the shard is the whole table.
  std::span<const RowNumber> numbers{};
  /// If this is set, a row lends its address in place of a cell.
  std::optional<Address> first_address{};

  [[nodiscard]] double lent_by(LocalRow row, double cell) const {
    return first_address ? *first_address + row : cell;
  }
  [[nodiscard]] RowNumber number_of(LocalRow row) const {
    return numbers.empty() ? row : numbers[row];
  }
  /// Where a row of the whole table is, if it is here.
  [[nodiscard]] std::optional<LocalRow> find(RowNumber number) const {
    const auto row =
        numbers.empty()
            ? number
            : static_cast<RowNumber>(std::ranges::lower_bound(numbers, number) - numbers.begin());
    if (row >= cells.rows || number_of(static_cast<LocalRow>(row)) != number) return {};
    return static_cast<LocalRow>(row);
  }
};

/// Collective on `comm`. What to add to a shard's `number_of`: shards with no numbers follow each
/// other, in the order of the ranks.
[[nodiscard]] inline RowNumber first_unnumbered(ShardView own, const Collectives& comm) {
  RowNumber first = own.cells.rows;
  comm.sum_below({&first, 1});
  return own.numbers.empty() ? first : 0;
}

}  // namespace kinfill
