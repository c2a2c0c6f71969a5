#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "table/peers.hpp"
#include "table/shard.hpp"

namespace kinfill {

/// Rows from all over a table that peers hold between them. Which rows depends only on the table's
/// length, and not on how it is split.
class SharedSample {
 public:
  /// Collective on `peers`. Picks up to `count` rows, and drops any in `left_out`, which ascends.
  /// Shards with no numbers follow each other, in the order of the peers.
  SharedSample(ShardView own, std::size_t count, std::span<const RowNumber> left_out,
               const Peers& peers);

  /// Collective. These columns of the sample, whole on every peer.
  [[nodiscard]] Table gather(std::span<const std::uint32_t> columns) const;

 private:
  struct Held {
    std::size_t place;  ///< In the sample.
    std::size_t row;    ///< In the shard.
  };

  TableView cells_;
  const Peers& peers_;
  std::size_t size_ = 0;
  std::vector<Held> held_;
};

}  // namespace kinfill
