#pragma once

#include "search/kernels/kernels.hpp"

namespace kinfill {

/// Takes a batch through an outline, and each query only to the leaves that might serve it.
///
/// `Visitor` has `Branch first_branch(NodeId, const Slots&)`, which says where to go first, and
/// `void leaf(NodeId, Scope&, const Slots&)`.
template <class Visitor>
class Sweep {
 public:
  Sweep(const Outline& outline, const Kernels& kernels, Batch& batch, Visitor& visitor)
      : outline_(outline), kernels_(kernels), batch_(batch), visitor_(visitor) {}

  /// Starts the batch on this outline, and returns the queries that it might serve.
  Slots begin(Slots active) {
    batch_.whole.columns = outline_.columns(0).data();
    kernels_.enter(batch_, batch_.whole, active);
    return active;
  }

  /// Sweeps the subtree of any node.
  void from(NodeId id, const Slots& active) {
    const bool narrows = !std::ranges::equal(outline_.columns(id), outline_.columns(0));
    visit(id, batch_.whole, active, narrows);
  }

 private:
  void visit(NodeId id, Scope& scope, Slots active, bool narrows) {
    const Outline::Node& node = outline_.nodes[id];
    for (const NodeId child : node.children) __builtin_prefetch(&outline_.nodes[child]);
    batch_.keep_groups(node.first_group, node.last_group, active);
    kernels_.prune(batch_, scope, outline_.box(id), node.first_row, active);
    if (!bits::any(active)) return;
    if (narrows) return visit_in_own_scope(id, active);
    if (node.is_leaf()) return visitor_.leaf(id, scope, active);

    for (const NodeId child : node.children) __builtin_prefetch(outline_.box(child).data());
    const Branch first = visitor_.first_branch(id, active);
    for (const Branch branch : {first, kLacking, first == kLow ? kHigh : kLow}) {
      const NodeId child = node.children[branch];
      if (child != kNoChild) visit(child, scope, active, outline_.nodes[child].narrows);
    }
  }

  void visit_in_own_scope(NodeId id, Slots active) {
    Scope& scope = batch_.inner_scope(depth_++);
    scope.columns = outline_.columns(id).data();
    kernels_.enter(batch_, scope, active);
    visit(id, scope, active, false);
    --depth_;
  }

  const Outline& outline_;
  const Kernels& kernels_;
  Batch& batch_;
  Visitor& visitor_;
  std::size_t depth_ = 0;
};

}  // namespace kinfill
