#include "search/join/pooled_index.hpp"

#include <algorithm>
#include <cstring>

#include "core/parallel.hpp"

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
  const std::vector<LocalRow> members = join.members();
  const std::size_t size = members.size();
  std::vector<LocalRow> probes(std::clamp<std::size_t>(size / 256, 8, 48));
  for (std::size_t i = 0; i < probes.size(); ++i)
    probes[i] = members[sample_place(i, probes.size(), size)];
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

}  // namespace

ShardIndex::Prepared PooledIndex::make(const ShardIndex& plain, const SelfJoin& join, std::size_t k,
                                       std::size_t most_bytes, const Poll& poll) {
  const auto bytes_at = [&](std::size_t depth) {
    return join.shard.cells.rows * (Pools::bytes_per_pool(depth) + sizeof(LocalRow));
  };
  const std::size_t deepest = 2 * k + 16;
  Prepared prepared;
  if (bytes_at(k + 1) > most_bytes) return prepared;
  const std::size_t depth = choose_depth(join, k, deepest, prepared.work);
  if (depth > deepest || bytes_at(depth) > most_bytes) return prepared;
  Pools pools(join.shard.cells.rows, depth);
  prepared.work += join.fill_all(pools, poll);
  prepared.index = std::make_unique<PooledIndex>(plain, join, std::move(pools));
  prepared.bytes = bytes_at(depth);
  return prepared;
}

PooledIndex::PooledIndex(const ShardIndex& plain, const SelfJoin& join, Pools pools)
    : plain_(plain), shard_(join.shard), pools_(std::move(pools)), by_bytes_(join.members()) {
  parallel_sort(std::span(by_bytes_), [&](LocalRow a, LocalRow b) {
    return compare_bytes(shard_.cells[a], shard_.cells[b]) < 0;
  });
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
