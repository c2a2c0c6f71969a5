#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/shard.hpp"
#include "mpi/communicator.hpp"
#include "mpi/layout.hpp"
#include "search/kernels/kernels.hpp"

namespace kinfill::mpi {

/// The training rows that one rank holds.
struct Shard {
  Table cells;
  Buffer<RowNumber> numbers;  ///< Empty if it is the whole table, on a rank that is alone.

  [[nodiscard]] ShardView view() const { return {cells.view(), numbers.span()}; }
};

/// Collective on `comm`. The same rows, sampled from every rank's slice, on every rank.
[[nodiscard]] Table share_sample(const Communicator& comm, TableView slice);

/// The top of the tree, which every rank knows, and the shards that are cut along it.
///
/// The training rows are lined up by the leaf that they fall in, so any length of the line is
/// compact. Some leaves are far harder to rule out than others, and the Layout allows for that.
class Cuts {
 public:
  /// Collective on `comm`.
  Cuts(const Communicator& comm, TableView sample, const ColumnOrder& order,
       const Kernels& kernels);

  /// Collective on `comm`. Trades `slice` for this rank's shard, of at most `most_rows`. The ranks'
  /// slices, in order, are the table.
  [[nodiscard]] Shard deal(const Communicator& comm, Table slice, RowNumber most_rows);

  [[nodiscard]] const Tree& tree() const { return tree_; }

  // These are for after `deal`.
  [[nodiscard]] const Layout& layout() const { return layout_.value(); }
  /// A shard that has rows of a leaf. `salt` picks one if there are several.
  [[nodiscard]] std::size_t shard_with(NodeId leaf, std::uint64_t salt) const;
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  /// Makes the layout, and returns the shard of each row.
  [[nodiscard]] Buffer<std::uint32_t> lay_out(const Communicator& comm, TableView slice,
                                              RowNumber most_rows);

  Tree tree_;
  std::vector<std::uint64_t> visits_;  ///< By node, until the deal.
  std::vector<RowNumber> starts_;      ///< Of each node's rows in the line, and then its end.
  std::optional<Layout> layout_;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace kinfill::mpi
