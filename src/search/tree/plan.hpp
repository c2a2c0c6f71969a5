#pragma once

#include <span>
#include <vector>

#include "method/queries.hpp"
#include "search/tree/tree.hpp"

namespace kinfill {

/// Queries in an order that puts similar ones together.
struct Plan {
  std::vector<QueryId> ids;
  std::vector<NodeId> homes;  ///< The leaf that each falls in, if the order is that of a tree.

  [[nodiscard]] Range all() const { return {0, ids.size()}; }
  [[nodiscard]] std::span<const QueryId> ids_in(Range part) const {
    return std::span(ids).subspan(part.begin, part.size());
  }
};

[[nodiscard]] Plan plan_queries(const Tree& tree, const Queries& queries,
                                std::span<const QueryId> ids);

}  // namespace kinfill
