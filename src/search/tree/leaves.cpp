#include "search/tree/leaves.hpp"

#include "core/parallel.hpp"

namespace kinfill {
namespace {

/// Transposes a matrix of 8 by 8 bits, a byte to a row.
bits::Word transpose(bits::Word x) {
  const auto swap_corners = [&](int distance, bits::Word corners) {
    const bits::Word changed = (x ^ x >> distance) & corners;
    x ^= changed ^ changed << distance;
  };
  swap_corners(7, 0x00AA'00AA'00AA'00AA);
  swap_corners(14, 0x0000'CCCC'0000'CCCC);
  swap_corners(28, 0x0000'0000'F0F0'F0F0);
  return x;
}

void note_observed(std::span<const LocalRow> members, TableView table, std::uint8_t* row_columns,
                   RowSet* observers) {
  const std::size_t bytes = divide_up(table.columns, 8);
  for (std::size_t row = 0; row < members.size(); ++row) {
    for (std::size_t byte = 0; byte < bytes; ++byte) {
      const auto cells = table[members[row]].subspan(8 * byte);
      row_columns[row * bytes + byte] = static_cast<std::uint8_t>(
          cells.size() >= 8 ? observed_bits(cells.first(8)) : observed_bits(cells));
    }
  }
  for (std::size_t first = 0; first < members.size(); first += 8) {
    for (std::size_t byte = 0; byte < bytes; ++byte) {
      bits::Word tile = 0;
      for (std::size_t row = first; row < std::min(first + 8, members.size()); ++row) {
        tile |= bits::Word{row_columns[row * bytes + byte]} << 8 * (row - first);
      }
      tile = transpose(tile);
      for (std::size_t j = 8 * byte; j < std::min(8 * byte + 8, table.columns); ++j, tile >>= 8) {
        observers[j][first / bits::kPerWord] |= (tile & 0xFF) << first % bits::kPerWord;
      }
    }
  }
}

}  // namespace

Leaves::Leaves(const Tree& tree, TableView table) : leaf_of_node_(tree.nodes().size()) {
  for (NodeId id = 0; id < tree.nodes().size(); ++id) {
    if (!tree.nodes()[id].is_leaf() || tree.members(id).empty()) continue;
    leaf_of_node_[id] = static_cast<std::uint32_t>(leaves_.size());
    leaves_.push_back({tree.members(id), leaves_.size()});
  }

  const std::size_t bytes = divide_up(table.columns, 8);
  const std::span<const LocalRow> all_members = tree.members(0);
  observers_ = Buffer<RowSet>(leaves_.size() * table.columns);
  row_columns_ = Buffer<std::uint8_t>(all_members.size() * bytes + sizeof(bits::Word));
  parallel_for(leaves_.size(), kLeafRows * table.columns, [&](std::size_t i) {
    Leaf& leaf = leaves_[i];
    const auto first = static_cast<std::size_t>(leaf.members.data() - all_members.data());
    leaf.observers = &observers_[i * table.columns];
    leaf.row_columns = &row_columns_[first * bytes];
    note_observed(leaf.members, table, &row_columns_[first * bytes],
                  &observers_[i * table.columns]);
  });
}

}  // namespace kinfill
