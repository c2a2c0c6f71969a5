#include "search/join/pooled_index.hpp"

#include <algorithm>
#include <cstring>

#include "core/parallel.hpp"
#include "search/join/shared_join.hpp"

namespace kinfill {
namespace {

using Pool = std::span<const Pools::Entry>;

int compare_bytes(std::span<const double> a, std::span<const double> b) {
  return std::memcmp(a.data(), b.data(), a.size_bytes());
}

/// How many of a pool's rows a gap needs to see, or one more than it has if they are not enough.
std::size_t depth_for(const Gap& gap, std::size_t k, Pool pool, const ShardView& shard) {
  std::size_t depth = 0;
  for (std::size_t lenders = 0; lenders < k; ++depth) {
    if (depth == pool.size()) return depth + 1;
    const auto [key, row] = pool[depth];
    if (key == kInfinity || key > gap.limit.key) break;
    lenders += is_gap(shard.cells[row][gap.column]) ? 0 : 1;
  }
  return depth;
}

/// A depth that leaves few rows to the plain index, judged by a sample of them. It is over
/// `deepest` if there is none.
std::size_t choose_depth(const SelfJoin& join, std::size_t k, std::size_t deepest, Work& work) {
  const std::vector<LocalRow> probes =
      sample_of(join.members, std::clamp<std::size_t>(join.members.size() / 256, 8, 48));
  Pools pools(probes.size(), deepest);
  work += join.fill_some(probes, pools);

  std::vector<std::size_t> depths(probes.size());
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const auto row = join.shard.cells[probes[i]];
    for (std::uint32_t column = 0; column < row.size(); ++column) {
      if (is_gap(row[column]))
        depths[i] = std::max(depths[i], depth_for({{}, column}, k, pools[i], join.shard));
    }
  }
  std::ranges::sort(depths);
  const std::size_t enough_for_most = depths[(depths.size() - 1) * 7 / 8];
  return enough_for_most + enough_for_most / 8 + 1;
}

/// The share of the rows that are queries. Equal ones count once, as they are searched once.
double share_of_queries(TableView table, std::span<const LocalRow> by_bytes) {
  std::size_t queries = 0;
  for (std::size_t i = 0; i < by_bytes.size(); ++i) {
    const auto row = table[by_bytes[i]];
    const bool is_copy = i > 0 && compare_bytes(row, table[by_bytes[i - 1]]) == 0;
    queries += !is_copy && std::ranges::any_of(row, is_gap) ? 1 : 0;
  }
  return static_cast<double>(queries) / static_cast<double>(by_bytes.size());
}

}  // namespace

ShardIndex::Prepared PooledIndex::make(const Plain& plain, const SelfJoin& join,
                                       Allowance allowance, const Collectives& holders,
                                       const Poll& poll) {
  const TableView table = join.shard.cells;
  const auto bytes_at = [&](std::size_t depth) {
    return table.rows * (Pools::bytes_per_pool(depth) + sizeof(LocalRow));
  };
  Prepared prepared;
  std::vector<LocalRow> by_bytes;
  // Zero if a join would not pay, or not fit.
  const auto wanted_depth = [&]() -> std::size_t {
    constexpr std::size_t kFewestLeaves = 5;
    constexpr std::size_t kMostNeighbors = 16;  // Deeper pools cost more than a join saves.
    // A join examines half of all pairs, but with looser limits than a search does.
    constexpr double kLeastShareOfPairs = 0.75;
    const std::size_t most_bytes = allowance.bytes / 4 * 3;
    if (!join.is_possible() || join.leaves.size() < kFewestLeaves || plain.k > kMostNeighbors ||
        plain.share_examined < kLeastShareOfPairs || bytes_at(plain.k + 1) > most_bytes)
      return 0;
    by_bytes.assign(join.members.begin(), join.members.end());
    parallel_sort(std::span(by_bytes),
                  [&](LocalRow a, LocalRow b) { return compare_bytes(table[a], table[b]) < 0; });
    if (plain.share_examined * share_of_queries(table, by_bytes) < kLeastShareOfPairs) return 0;
    const std::size_t deepest = 2 * plain.k + 16;
    const std::size_t depth = choose_depth(join, plain.k, deepest, prepared.work);
    return depth <= deepest && bytes_at(depth) <= most_bytes ? depth : 0;
  };
  const std::size_t depth = holders.min(together(holders, wanted_depth));
  if (depth == 0) return prepared;

  Pools pools = together(holders, [&] { return Pools(table.rows, depth); });
  const SharedJoin shared = join_together(join, pools, holders, allowance.seconds, poll);
  prepared.work += shared.work;
  prepared.bytes_sent = shared.bytes_sent;
  if (!shared.is_complete) return prepared;
  prepared.bytes = bytes_at(depth);
  prepared.index =
      std::make_unique<PooledIndex>(plain.index, join.shard, std::move(pools), std::move(by_bytes));
  return prepared;
}

Work PooledIndex::search(Queries& queries, const Plan& plan, Range part, const Poll& poll) const {
  const auto ids = plan.ids_in(part);
  std::vector<std::uint8_t> served(ids.size());
  parallel_for(ids.size(), queries.k() * queries.columns(),
               [&](std::size_t i) { served[i] = serve(queries, ids[i]) ? 1 : 0; });
  std::vector<QueryId> others;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (served[i] == 0) others.push_back(ids[i]);
  }
  return plain_.search_some(queries, others, poll);
}

bool PooledIndex::serve(Queries& queries, QueryId id) const {
  const auto query = queries.row(id);
  const auto own = std::ranges::partition_point(
      by_bytes_, [&](LocalRow row) { return compare_bytes(shard_.cells[row], query) < 0; });
  if (own == by_bytes_.end() || compare_bytes(shard_.cells[*own], query) != 0) return false;
  const Pool pool = pools_[*own];
  const auto is_settled = [&](const Gap& gap) {
    return depth_for(gap, queries.k(), pool, shard_) <= pool.size();
  };
  if (!std::ranges::all_of(queries.gaps(id), is_settled)) return false;
  for (Gap& gap : queries.gaps(id)) {
    for (const auto& [key, row] : pool) {
      if (key == kInfinity || key > gap.limit.key) break;
      const double cell = shard_.cells[row][gap.column];
      if (!is_gap(cell))
        queries.offer(gap, {{key, shard_.number_of(row)}, shard_.lent_by(row, cell)});
    }
  }
  return true;
}

}  // namespace kinfill
