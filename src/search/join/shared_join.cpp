#include "search/join/shared_join.hpp"

#include <algorithm>
#include <atomic>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"

namespace kinfill {
namespace {

/// Collective on `holders`. Offers each the entries that the others have, and returns the bytes
/// that this one sent.
std::uint64_t merge_pools(Pools& pools, const Collectives& holders) {
  if (holders.size() == 1) return 0;
  const std::size_t depth = pools.depth();
  const std::size_t bytes_each = depth * sizeof(Pools::Entry);
  for (Range rest{0, pools.size()}; !rest.empty();) {
    const Range some = rest.take(fit_count(2 * kMiB, holders.size() * bytes_each));
    const auto all = holders.concatenate(std::span(pools[some.begin].data(), some.size() * depth));
    parallel_for(all.size(), depth,
                 [&](std::size_t i) { pools.offer(some.begin + i / depth % some.size(), all[i]); });
  }
  return pools.size() * bytes_each * (holders.size() - 1);
}

struct TooSlow {};

}  // namespace

SharedJoin join_together(const SelfJoin& join, Pools& pools, const Collectives& holders,
                         double seconds, const Poll& poll) {
  const auto rows = static_cast<double>(join.members.size());
  const double own_pairs = rows * rows / static_cast<double>(2 * holders.size());
  const Stopwatch watch;
  std::atomic<std::uint64_t> pairs_done = 0;
  const SelfJoin::OnPairs on_pairs = [&](std::uint64_t pairs) {
    constexpr double kShareToJudgeBy = 0.05;
    const double fraction = std::min(1.0, static_cast<double>(pairs_done += pairs) / own_pairs);
    if (thread_number() != 0) return;
    if (watch.seconds() > std::max(kShareToJudgeBy, fraction) * seconds) throw TooSlow{};
    if (poll) poll(fraction);
  };

  SharedJoin shared;
  const auto step = [&](const auto& own_part) {
    const bool is_in_time = together(holders, [&] {
      try {
        own_part();
        return true;
      } catch (const TooSlow&) {
        return false;
      }
    });
    if (holders.min(is_in_time ? 1 : 0) == 0) return false;
    shared.bytes_sent += merge_pools(pools, holders);
    return true;
  };
  // Each rank first joins a part of the leaves by itself. So when the parts meet, every row has a
  // tight limit on every rank.
  const auto part = [&](Rank rank) {
    return Range{0, join.leaves.size()}.part(rank, holders.size());
  };
  const auto within = [&] {
    shared.work += join.among(part(holders.rank())).fill_all(pools, on_pairs);
  };
  const auto across = [&] {
    for (Rank rank = 1; rank < holders.size(); ++rank) {
      const auto later = join.among(part(rank)).members;
      const Range own = Range{0, later.size()}.part(holders.rank(), holders.size());
      shared.work += join.among({0, part(rank).begin})
                         .fill_across(later.subspan(own.begin, own.size()), pools, on_pairs);
    }
  };
  shared.is_complete = step(within) && step(across);
  return shared;
}

}  // namespace kinfill
