#include "search/tree/plan.hpp"

#include <algorithm>

#include "core/bits.hpp"
#include "core/parallel.hpp"

namespace kinfill {

Plan plan_queries(const Tree& tree, const Queries& queries, std::span<const QueryId> ids) {
  constexpr std::size_t kCellsToFindHome = 128;
  // Queries with the same gaps rule out the same nodes, so within a district of the tree they go
  // together. That holds only while there are few patterns of gaps.
  constexpr int kDistrictBits = 9;
  constexpr std::size_t kMostColumnsForPatterns = 20;
  const bool by_pattern = queries.columns() <= kMostColumnsForPatterns;

  struct Entry {
    std::uint64_t key;
    QueryId id;
    NodeId home;
  };
  Buffer<Entry> entries(ids.size());
  parallel_for(ids.size(), kCellsToFindHome, [&](std::size_t i) {
    const auto row = queries.row(ids[i]);
    const NodeId home = tree.home_of(row);
    const std::uint64_t pattern = by_pattern ? observed_bits(row) : 0;
    const std::uint64_t district = home >> kDistrictBits;
    entries[i] = {(district << kMostColumnsForPatterns | pattern) << kDistrictBits |
                      (home & bits::lowest(kDistrictBits)),
                  ids[i], home};
  });
  parallel_sort(entries.span(), [](const Entry& a, const Entry& b) { return a.key < b.key; });

  Plan plan;
  plan.ids.reserve(ids.size());
  plan.homes.reserve(ids.size());
  for (const Entry& entry : entries.span()) {
    plan.ids.push_back(entry.id);
    plan.homes.push_back(entry.home);
  }
  return plan;
}

}  // namespace kinfill
