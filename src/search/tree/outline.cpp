#include "search/tree/outline.hpp"

#include <algorithm>
#include <queue>

#include "core/parallel.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kMaxSides = 32;

/// The extent of each node in each leading column; NaN where some row has a gap.
struct Extents {
  Table low;
  Table high;
};

/// Widens a node's extent. A NaN, on either side, stays.
void widen(Extents& extents, NodeId id, std::size_t j, double low, double high) {
  double& lowest = extents.low.span()[id][j];
  double& highest = extents.high.span()[id][j];
  lowest = is_gap(low) ? low : std::min(lowest, low);
  highest = std::max(highest, high);
}

void measure_leaf(NodeId id, const Leaf& leaf, ShardView shard, const ColumnOrder& order,
                  Extents& extents, Outline& outline) {
  const auto leading = order.leading();
  Outline::Node& node = outline.nodes[id];
  node.first_row = shard.number_of(leaf.members.front());
  node.first_group = std::numeric_limits<std::uint32_t>::max();
  for (const LocalRow member : leaf.members) {
    const std::uint32_t group = order.metric().group_of(shard.cells[member]);
    node.first_group = std::min(node.first_group, group);
    node.last_group = std::max(node.last_group, group);
  }
  for (std::size_t j = 0; j < shard.cells.columns; ++j) {
    bits::add(&outline.observed[id * outline.words], j, bits::any(leaf.observers[j]));
  }
  for (std::size_t place = 0; place < leading.size(); ++place) {
    if (bits::count(leaf.observers[leading[place]]) < leaf.members.size()) {
      widen(extents, id, place, kGap, kGap);
      continue;
    }
    double low = kInfinity;
    double high = -kInfinity;
    for (const LocalRow member : leaf.members) {
      low = std::min(low, shard.cells[member][leading[place]]);
      high = std::max(high, shard.cells[member][leading[place]]);
    }
    widen(extents, id, place, low, high);
  }
}

/// A query's cell is rounded by up to 2^-24 of its size, which is at most that of the side plus the
/// distance to it. The side's share is added here; the distance's is in the limit's margin.
float outwards(double side, double direction) {
  return static_cast<float>(side + direction * 0x1p-22 * std::abs(side));
}

/// Gives a node all that follows from its children, apart from its box.
void absorb_children(NodeId id, Outline& outline) {
  Outline::Node& node = outline.nodes[id];
  node.first_row = outline.nodes[node.children[kLow]].first_row;
  node.first_group = outline.nodes[node.children[kLow]].first_group;
  for (const NodeId child : node.children) {
    if (child == kNoChild) continue;
    node.first_row = std::min(node.first_row, outline.nodes[child].first_row);
    node.first_group = std::min(node.first_group, outline.nodes[child].first_group);
    node.last_group = std::max(node.last_group, outline.nodes[child].last_group);
    for (std::size_t w = 0; w < outline.words; ++w) {
      outline.observed[id * outline.words + w] |= outline.columns(child)[w];
    }
  }
  for (const NodeId child : node.children) {
    if (child == kNoChild) continue;
    outline.nodes[child].narrows = !std::ranges::equal(outline.columns(child), outline.columns(id));
  }
}

void widen_to_children(NodeId id, const Children& children, Extents& extents) {
  for (const NodeId child : children) {
    for (std::size_t j = 0; child != kNoChild && j < extents.low.view().columns; ++j)
      widen(extents, id, j, extents.low.view()[child][j], extents.high.view()[child][j]);
  }
}

/// Appends a balanced tree over `parts`, and returns its root.
NodeId graft(std::span<const Outline> parts, JoinedOutline& joined) {
  Outline& whole = joined.whole;
  const auto root = static_cast<NodeId>(whole.nodes.size());
  if (parts.size() == 1) {
    joined.roots.push_back(root);
    for (Outline::Node node : parts[0].nodes) {
      for (NodeId& child : node.children) child += child == kNoChild ? 0 : root;
      node.first_side += whole.sides.size();
      whole.nodes.push_back(node);
    }
    std::ranges::copy(parts[0].sides, std::back_inserter(whole.sides));
    std::ranges::copy(parts[0].observed, std::back_inserter(whole.observed));
    return root;
  }
  whole.nodes.emplace_back();
  whole.observed.resize(whole.observed.size() + whole.words);
  const NodeId low = graft(parts.first(parts.size() / 2), joined);
  const NodeId high = graft(parts.subspan(parts.size() / 2), joined);
  std::vector<Side> box;
  for (const Side& side : whole.box(low)) {
    const auto other = std::ranges::find(whole.box(high), side.place, &Side::place);
    if (other != whole.box(high).end())
      box.push_back({std::min(side.low, other->low), std::max(side.high, other->high), side.place});
  }
  whole.nodes[root] = {.children = {low, kNoChild, high},
                       .side_count = static_cast<std::uint16_t>(box.size()),
                       .first_side = whole.sides.size()};
  std::ranges::copy(box, std::back_inserter(whole.sides));
  absorb_children(root, whole);
  return root;
}

}  // namespace

Outline outline_tree(const Tree& tree, const Leaves& leaves, ShardView shard,
                     const ColumnOrder& order) {
  const std::size_t count = tree.nodes().size();
  const auto leading = order.leading();
  Outline outline;
  outline.words = bits::words_for(shard.cells.columns);
  outline.nodes.resize(count);
  outline.observed.resize(count * outline.words);
  Extents extents{{count, leading.size()}, {count, leading.size()}};

  parallel_for(count, shard.cells.cells().size() / count, [&](std::size_t i) {
    const auto id = static_cast<NodeId>(i);
    outline.nodes[id].children = tree.nodes()[id].children;
    std::ranges::fill(extents.low.span()[id], kInfinity);
    std::ranges::fill(extents.high.span()[id], -kInfinity);
    if (outline.nodes[id].is_leaf() && !tree.members(id).empty()) {
      measure_leaf(id, leaves[id], shard, order, extents, outline);
    }
  });
  for (auto id = static_cast<NodeId>(count); id-- > 0;) {
    if (outline.nodes[id].is_leaf()) continue;
    absorb_children(id, outline);
    widen_to_children(id, outline.nodes[id].children, extents);
  }

  for (NodeId id = 0; id < count; ++id) {
    Outline::Node& node = outline.nodes[id];
    node.first_side = outline.sides.size();
    for (std::uint32_t j = 0; j < leading.size() && node.side_count < kMaxSides; ++j) {
      if (!std::isfinite(extents.low.view()[id][j])) continue;
      outline.sides.push_back({outwards(order.to_box_units(j, extents.low.view()[id][j]), -1),
                               outwards(order.to_box_units(j, extents.high.view()[id][j]), 1), j});
      ++node.side_count;
    }
  }
  return outline;
}

Outline outline_top(const Outline& outline, const Tree& tree, std::size_t bytes) {
  Outline top;
  top.words = outline.words;
  struct Open {
    LocalRow rows;
    NodeId source;
    NodeId copy;
    bool operator<(const Open& other) const { return rows < other.rows; }
  };
  std::priority_queue<Open> largest;
  std::size_t used = 0;
  const auto keep = [&](NodeId source) {
    const auto copy = static_cast<NodeId>(top.nodes.size());
    Outline::Node& node = top.nodes.emplace_back(outline.nodes[source]);
    if (!node.is_leaf()) largest.push({tree.nodes()[source].member_count, source, copy});
    node.children = {};
    node.first_side = top.sides.size();
    std::ranges::copy(outline.box(source), std::back_inserter(top.sides));
    std::ranges::copy(outline.columns(source), std::back_inserter(top.observed));
    used += sizeof node + outline.box(source).size_bytes() + outline.columns(source).size_bytes();
    return copy;
  };

  keep(0);
  while (!largest.empty() && used < bytes) {
    const Open open = largest.top();
    largest.pop();
    Children children = outline.nodes[open.source].children;
    for (NodeId& child : children) child = child == kNoChild ? kNoChild : keep(child);
    top.nodes[open.copy].children = children;
  }
  return top;
}

JoinedOutline::JoinedOutline(std::span<const Outline> parts) {
  whole.words = parts.front().words;
  graft(parts, *this);
}

}  // namespace kinfill
