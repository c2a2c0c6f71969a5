#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/shard.hpp"
#include "mpi/communicator.hpp"
#include "search/tree/tree.hpp"

namespace kinfill::mpi {

/// The training rows that one rank holds.
struct Shard {
  Table cells;
  Buffer<RowNumber> numbers;  ///< Empty if it is the whole table.

  [[nodiscard]] ShardView view() const { return {cells.view(), numbers.span()}; }
};

/// Collective on `comm`. The same rows, sampled from every rank's slice, on every rank.
[[nodiscard]] Table share_sample(const Communicator& comm, TableView slice);

/// The top of the tree, which every rank knows, and the shards that are cut along it.
///
/// The training rows are lined up by the leaf that they fall in, and the line is cut into equal
/// lengths. Shards are then compact, and equal in size however the rows cluster.
///
/// Rows below a kLacking branch are harder to rule out, so they bring more work. There is therefore
/// one line for each number of such branches, and every rank gets an equal length of each.
class Cuts {
 public:
  Cuts(TableView sample, const ColumnOrder& order, std::size_t ranks);

  /// Collective on `comm`. Trades `slice`, the rows from `first_row` on, for this rank's shard.
  [[nodiscard]] Shard deal(const Communicator& comm, Table slice, RowNumber first_row);

  [[nodiscard]] const Tree& tree() const { return tree_; }
  /// After `deal`: a rank that holds rows of a leaf. `salt` picks one if there are several.
  [[nodiscard]] Rank holder_of(NodeId leaf, std::uint64_t salt) const;

 private:
  static constexpr std::size_t kLines = 3;

  /// Who gets a leaf's row, counting its rows over all ranks.
  [[nodiscard]] Rank rank_of(NodeId leaf, RowNumber row) const;
  [[nodiscard]] Buffer<std::uint32_t> destinations(const Communicator& comm, TableView slice);

  Tree tree_;
  std::size_t ranks_;
  struct Stretch {
    std::size_t line = 0;
    Range rows;
  };
  std::vector<Stretch> stretches_;  ///< By node.
  std::array<RowNumber, kLines> lengths_{};
};

}  // namespace kinfill::mpi
