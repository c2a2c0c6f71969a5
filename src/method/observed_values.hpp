#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/groups.hpp"
#include "core/random.hpp"
#include "core/shard.hpp"
#include "method/role.hpp"

namespace kinfill {

/// The values of each column, by group, for the method that fills a gap with a random one. Every
/// rank has the same. Of a large table it keeps a sample.
class ObservedValues {
 public:
  static constexpr std::size_t kMostColumns = 65536;
  /// What making one takes, unless there are very many groups.
  static constexpr std::uint64_t kBytes = 64 * kMiB;

  /// Collective on `comm`. How many values it keeps of each column follows from `all_columns`.
  ObservedValues(ShardView train, std::span<const Role> roles, std::size_t all_columns,
                 const Collectives& comm);

  /// The chance in one gap's fill.
  [[nodiscard]] static std::uint64_t lot_for(std::uint64_t seed, RowNumber row,
                                             std::size_t column) {
    return Random(Random(seed, row).next(), column).next();
  }

  /// A value of the group or, if that has none, of any. NaN if the column has none.
  [[nodiscard]] double pick(std::uint64_t lot, std::size_t column, std::size_t group) const;

 private:
  Groups groups_;
  std::vector<std::uint64_t> starts_;  ///< In `values_`, by column and then by group.
  std::vector<double> values_;
};

}  // namespace kinfill
