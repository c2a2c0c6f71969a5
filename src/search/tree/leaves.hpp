#pragma once

#include <span>
#include <vector>

#include "search/tree/leaf.hpp"
#include "search/tree/tree.hpp"

namespace kinfill {

/// The leaves of a tree that have rows.
class Leaves {
 public:
  Leaves(const Tree& tree, TableView table);

  [[nodiscard]] const Leaf& operator[](NodeId id) const { return leaves_[leaf_of_node_[id]]; }
  [[nodiscard]] std::span<const Leaf> all() const { return leaves_; }

 private:
  std::vector<std::uint32_t> leaf_of_node_;
  std::vector<Leaf> leaves_;
  Buffer<RowSet> observers_;
  Buffer<std::uint8_t> row_columns_;
};

}  // namespace kinfill
