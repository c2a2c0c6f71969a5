#include "search/join/self_join.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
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

Work SelfJoin::fill_all(Pools& pools, std::size_t part, std::size_t parts, const Poll& poll) const {
  std::vector<std::size_t> starts{0};
  for (const Leaf& leaf : leaves) starts.push_back(starts.back() + leaf.members.size());
  const double all_pairs =
      static_cast<double>(members.size() * members.size()) / static_cast<double>(2 * parts);
  std::atomic<std::uint64_t> pairs_done = 0;
  // A row meets the leaves before its own. So later parts have fewer rows, and later batches are
  // longer, and must be many to end together.
  const auto start_of = [&](std::size_t i) {
    return Range{0, members.size()}.at(
        std::sqrt(static_cast<double>(i) / static_cast<double>(parts)));
  };
  const Range places{start_of(part), start_of(part + 1)};
  constexpr std::size_t kBatchesPerThread = 8;
  const auto work = [&](Batch& batch, Range piece) {
    piece = {places.begin + piece.begin, places.begin + piece.end};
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
      const std::uint64_t done = pairs_done += bits::count(later) * leaves[i].members.size();
      if (poll && thread_number() == 0) poll(static_cast<double>(done) / all_pairs);
    }
    codes.tuner->note(batch.stage_columns, std::exchange(batch.first_stages, {}));
  };
  return parallel_batches(order, places.size(), work, kBatchesPerThread);
}

}  // namespace kinfill
