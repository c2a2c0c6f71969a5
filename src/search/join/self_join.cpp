#include "search/join/self_join.hpp"

#include <algorithm>
#include <utility>

#include "search/batches.hpp"

namespace kinfill {

Work SelfJoin::fill_some(std::span<const LocalRow> rows, Pools& pools) const {
  const std::vector<LocalRow> owners = numbers_below(rows.size());
  return parallel_batches(order, rows.size(), [&](Batch& batch, Range piece) {
    batch.load(shard.cells, rows.subspan(piece.begin, piece.size()));
    batch.prepare(codes);
    for (const Leaf& leaf : leaves) {
      kernels.join({batch, leaf, shard, codes}, batch.all(), pools,
                   std::span(owners).subspan(piece.begin), Ways::one);
    }
  });
}

Work SelfJoin::fill_all(Pools& pools, const OnPairs& on_pairs) const {
  std::vector<std::size_t> starts{0};
  for (const Leaf& leaf : leaves) starts.push_back(starts.back() + leaf.members.size());
  // A row meets the leaves before its own, so later batches are longer, and must be many to end
  // together.
  constexpr std::size_t kBatchesPerThread = 8;
  const auto work = [&](Batch& batch, Range piece) {
    const auto rows = members.subspan(piece.begin, piece.size());
    batch.load(shard.cells, rows);
    batch.prepare(codes);
    const auto slots_before = [&](std::size_t place) {
      return first_slots(std::clamp(place, piece.begin, piece.end) - piece.begin);
    };
    const auto end =
        static_cast<std::size_t>(std::ranges::lower_bound(starts, piece.end) - starts.begin());
    // Its own leaf comes first, where a row gets a limit.
    for (std::size_t i = end; i-- > 0 && starts[i + 1] > piece.begin;) {
      const Slots own = bits::without(slots_before(starts[i + 1]), slots_before(starts[i]));
      kernels.join({batch, leaves[i], shard, codes}, own, pools, rows, Ways::one);
    }
    for (std::size_t i = end; i-- > 0;) {
      const Slots later = bits::without(batch.all(), slots_before(starts[i + 1]));
      kernels.join({batch, leaves[i], shard, codes}, later, pools, rows, Ways::both);
      on_pairs(bits::count(later) * leaves[i].members.size());
    }
    codes.tuner->note(batch.stage_columns, std::exchange(batch.first_stages, {}));
  };
  return parallel_batches(order, members.size(), work, kBatchesPerThread);
}

Work SelfJoin::fill_across(std::span<const LocalRow> rows, Pools& pools,
                           const OnPairs& on_pairs) const {
  return parallel_batches(order, rows.size(), [&](Batch& batch, Range piece) {
    const auto own = rows.subspan(piece.begin, piece.size());
    batch.load(shard.cells, own);
    batch.prepare(codes);
    for (std::size_t slot = 0; slot < own.size(); ++slot)
      batch.whole.limit[slot] = pools.limit(own[slot]);
    for (const Leaf& leaf : leaves) {
      kernels.join({batch, leaf, shard, codes}, batch.all(), pools, own, Ways::both);
      on_pairs(own.size() * leaf.members.size());
    }
  });
}

SelfJoin SelfJoin::among(Range some) const {
  SelfJoin part = *this;
  part.leaves = leaves.subspan(some.begin, some.size());
  part.members = {};
  if (!some.empty())
    part.members = {part.leaves.front().members.begin(), part.leaves.back().members.end()};
  return part;
}

}  // namespace kinfill
