#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/bits.hpp"
#include "core/shard.hpp"
#include "search/tree/leaves.hpp"
#include "search/tree/tree.hpp"

namespace kinfill {

/// One side of a box: every row of the node observes this column, between these values.
struct Side {
  float low;  ///< In box units, widened by more than any rounding of a query's cell.
  float high;
  std::uint32_t place;
};

/// What is known for certain of the rows under each node of a tree: enough to prove that none of
/// them can be a query's donor. It is plain arrays, so that its top can be sent to other ranks.
struct Outline {
  struct Node {
    Children children{};
    /// Some column that the parent's rows observe is wholly missing here.
    bool narrows = false;
    std::uint16_t side_count = 0;
    std::size_t first_side = 0;
    RowNumber first_row = 0;  ///< The lowest row number, which settles ties.
    std::uint32_t first_group = 0;
    std::uint32_t last_group = 0;

    [[nodiscard]] bool is_leaf() const { return children[kLow] == kNoChild; }
  };

  std::size_t words = 0;  ///< The length of a set of columns.
  std::vector<Node> nodes;
  std::vector<Side> sides;
  std::vector<bits::Word> observed;

  [[nodiscard]] std::span<const Side> box(NodeId id) const {
    return std::span(sides).subspan(nodes[id].first_side, nodes[id].side_count);
  }
  /// The columns that at least one row of the node observes.
  [[nodiscard]] std::span<const bits::Word> columns(NodeId id) const {
    return std::span(observed).subspan(id * words, words);
  }
};

[[nodiscard]] Outline outline_tree(const Tree& tree, const Leaves& leaves, ShardView shard,
                                   const ColumnOrder& order);

/// The root and the largest nodes below it, in about `bytes`.
[[nodiscard]] Outline outline_top(const Outline& outline, const Tree& tree, std::size_t bytes);

/// One outline that has `parts`, of which there is at least one, as subtrees.
struct JoinedOutline {
  explicit JoinedOutline(std::span<const Outline> parts);

  /// Which of them a leaf belongs to.
  [[nodiscard]] std::size_t part_of(NodeId leaf) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(roots, leaf) - roots.begin()) - 1;
  }

  Outline whole;
  std::vector<NodeId> roots;
};

}  // namespace kinfill
