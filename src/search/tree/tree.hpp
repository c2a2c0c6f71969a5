#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/table.hpp"
#include "search/tree/column_order.hpp"
#include "search/tree/split.hpp"

namespace kinfill {

/// Nodes are numbered depth first, so a subtree is a run of numbers and the root is 0.
using NodeId = std::uint32_t;
/// The root is nobody's child, so its number can mean "none".
inline constexpr NodeId kNoChild = 0;
using Children = std::array<NodeId, kBranches>;

/// Divides rows into leaves of similar ones. It affects speed alone: Outline holds the proofs.
///
/// The same input gives the same tree on any number of threads.
class Tree {
 public:
  struct Node {
    Split split;
    Children children{};
    NodeId end = 0;  ///< One past the last node of its subtree.
    LocalRow first_member = 0;
    LocalRow member_count = 0;

    [[nodiscard]] bool is_leaf() const { return children[kLow] == kNoChild; }
  };

  /// Divides `rows` of `table` into leaves of at most `leaf_rows`, most of them full.
  Tree(TableView table, std::vector<LocalRow> rows, const ColumnOrder& order,
       std::size_t leaf_rows);

  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  /// A leaf's members are in ascending order, and any other node's are its leaves', in turn.
  [[nodiscard]] std::span<const LocalRow> members(NodeId id) const {
    return std::span(members_).subspan(nodes_[id].first_member, nodes_[id].member_count);
  }

  /// The leaf most likely to hold donors for this query.
  [[nodiscard]] NodeId home_of(std::span<const double> query) const;
  /// The leaf that this row would have been put in.
  [[nodiscard]] NodeId place_of(std::span<const double> row) const;

 private:
  std::vector<Node> nodes_;
  std::vector<LocalRow> members_;
};

}  // namespace kinfill
