#include "core/duplicates.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <string_view>

#include "core/parallel.hpp"

namespace kinfill {

Buffer<LocalRow> group_duplicates(TableView table, std::span<const LocalRow> chosen) {
  const auto bytes = [&](std::size_t i) {
    const auto row = std::as_bytes(table[chosen[i]]);
    return std::string_view(reinterpret_cast<const char*>(row.data()), row.size());
  };

  // A lock-free hash set. A slot holds a position plus one and, in the bits that positions leave
  // free, part of the hash, which spares most probes a look at the row.
  const std::size_t slot_count = chosen.size() + chosen.size() / 2 + 1;
  Buffer<LocalRow> slots(slot_count);
  const auto position_bits =
      static_cast<LocalRow>((std::uint64_t{1} << std::bit_width(chosen.size())) - 1);
  const auto insert = [&](std::size_t i, std::size_t hash) {
    const LocalRow tag = static_cast<LocalRow>(hash >> 32) & ~position_bits;
    for (std::size_t at = hash % slot_count;; at = at + 1 == slot_count ? 0 : at + 1) {
      const std::atomic_ref slot(slots[at]);
      LocalRow held = slot.load(std::memory_order_relaxed);
      if (held == 0 && slot.compare_exchange_strong(held, tag | static_cast<LocalRow>(i + 1))) {
        return static_cast<LocalRow>(i);
      }
      const LocalRow other = (held & position_bits) - 1;
      if ((held & ~position_bits) == tag && bytes(other) == bytes(i)) return other;
    }
  };

  Buffer<LocalRow> group(chosen.size());
  constexpr std::size_t kAhead = 32;  // Slots fetched together, so that their misses overlap.
  parallel_for(divide_up(chosen.size(), kAhead), kAhead * table.columns, [&](std::size_t run) {
    const Range rows = Range{run * kAhead, chosen.size()}.take(kAhead);
    std::array<std::size_t, kAhead> hashes{};
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      hashes[i % kAhead] = std::hash<std::string_view>{}(bytes(i));
      __builtin_prefetch(&slots[hashes[i % kAhead] % slot_count], 1);
    }
    for (std::size_t i = rows.begin; i < rows.end; ++i) group[i] = insert(i, hashes[i % kAhead]);
  });
  return group;
}

}  // namespace kinfill
