#include "search/plan.hpp"

#include <algorithm>
#include <numeric>

#include "table/parallel.hpp"

namespace kinfill {

Plan plan_queries(const Tree& tree, const Queries& queries, std::span<const QueryId> ids) {
  constexpr std::size_t kCellsToFindHome = 128;
  std::vector<std::uint64_t> keys(ids.size());
  parallel_for(ids.size(), kCellsToFindHome, [&](std::size_t i) {
    keys[i] = std::uint64_t{tree.home_of(queries.row(ids[i]))} << 32 | ids[i];
  });
  std::ranges::sort(keys);

  Plan plan;
  plan.ids.reserve(keys.size());
  plan.homes.reserve(keys.size());
  for (const std::uint64_t key : keys) {
    plan.ids.push_back(static_cast<QueryId>(key));
    plan.homes.push_back(static_cast<NodeId>(key >> 32));
  }
  return plan;
}

Plan plan_queries(const Tree& tree, const Queries& queries) {
  std::vector<QueryId> ids(queries.size());
  std::iota(ids.begin(), ids.end(), 0);
  return plan_queries(tree, queries, ids);
}

}  // namespace kinfill
