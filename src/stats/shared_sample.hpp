#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/shard.hpp"

namespace kinfill {

/// Rows from all over a table that ranks hold between them. Which rows depends only on the table's
/// length, and not on how it is split.
class SharedSample {
 public:
  /// Collective on `comm`. Picks up to `count` rows, and drops any in `left_out`, which ascends.
  /// Shards with no numbers follow each other, in the order of the ranks.
  SharedSample(ShardView own, std::size_t count, std::span<const RowNumber> left_out,
               const Collectives& comm);

  /// Collective. These columns of the sample, whole on every rank.
  [[nodiscard]] Table gather(std::span<const std::uint32_t> columns) const;

 private:
  struct Held {
    std::size_t place;  ///< In the sample.
    std::size_t row;    ///< In the shard.
  };

  TableView cells_;
  const Collectives& comm_;
  std::size_t size_ = 0;
  std::vector<Held> held_;
};

}  // namespace kinfill
