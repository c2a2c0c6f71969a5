#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"

namespace kinfill {

/// Collective on `comm`. Sends each rank r the items that `parts[r]` numbers.
///
/// `pack(i, parcel)` appends an item's words, of which this rank has about `words` in all, and
/// `take(words)` is given whole items. Each round carries the same fraction of every part, so no
/// rank has much of either in hand at once.
template <class Pack, class Take>
void deal(const Collectives& comm, std::span<const Range> parts, std::uint64_t words,
          const Pack& pack, const Take& take) {
  constexpr std::uint64_t kWordsAtOnce = 1 << 20;
  const std::uint64_t rounds = comm.max(divide_up(words, kWordsAtOnce));
  for (std::uint64_t round = 0; round < rounds; ++round) {
    std::vector<Collectives::Words> parcels(comm.size());
    together(comm, [&] {
      for (Rank to = 0; to < comm.size(); ++to) {
        const Range some = parts[to].part(round, rounds);
        for (std::uint64_t i = some.begin; i < some.end; ++i) pack(i, parcels[to]);
      }
    });
    const Collectives::Words received = comm.trade(std::move(parcels));
    together(comm, [&] { take(std::span(received)); });
  }
}

}  // namespace kinfill
