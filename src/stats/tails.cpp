#include "stats/tails.hpp"

#include <algorithm>
#include <mutex>

#include "core/parallel.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill {

void Tail::insert(Entry entry) {
  auto* place = entries_.begin();
  while (place->value > entry.value) ++place;
  if (place->value == entry.value) {
    place->count += entry.count;
  } else {
    std::copy_backward(place, entries_.end() - 1, entries_.end());
    *place = entry;
  }
}

void Tail::merge(const Tail& other) {
  for (const Entry& entry : other.entries()) add(entry.value, entry.count);
}

std::span<const Tail::Entry> Tail::entries() const {
  return {entries_.begin(), std::ranges::find(entries_, 0, &Entry::count)};
}

void Tail::merge_all(std::span<Tail> tails, const Collectives& comm) {
  if (comm.size() == 1) return;
  // Each round finds every tail's next value. The ranks that have it then move on.
  std::vector<std::uint8_t> next(tails.size());
  Collectives::Words values(kLength * tails.size());
  Collectives::Words counts(values.size());
  for (std::size_t round = 0; round < kLength; ++round) {
    const auto highest = std::span(values).subspan(round * tails.size(), tails.size());
    const auto own = [&](std::size_t i) { return tails[i].entries_[next[i]]; };
    for (std::size_t i = 0; i < tails.size(); ++i) highest[i] = to_ordinal(own(i).value);
    comm.max_words(highest);
    for (std::size_t i = 0; i < tails.size(); ++i) {
      if (highest[i] != to_ordinal(own(i).value)) continue;
      counts[round * tails.size() + i] = own(i).count;
      ++next[i];
    }
  }
  comm.sum_words(counts);
  for (std::size_t at = 0; at < values.size(); ++at)
    tails[at % tails.size()].entries_[at / tails.size()] = {from_ordinal(values[at]), counts[at]};
}

void add_to_tails(TableView block, std::span<const std::uint32_t> columns, std::span<Tail> tails) {
  constexpr std::size_t kTileColumns = 64;
  constexpr std::size_t kTileRows = 1 << 14;
  std::mutex merging;
  const std::size_t across = divide_up(columns.size(), kTileColumns);
  const std::size_t down = divide_up(block.rows, kTileRows);
  parallel_pieces(across * down, 1, [&](Range tile) {
    const Range strip = Range{0, columns.size()}.part(tile.begin % across, across);
    const Range rows = Range{0, block.rows}.part(tile.begin / across, down);
    std::vector<Tail> part(2 * strip.size());
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t i = 0; i < strip.size(); ++i) {
        const double cell = block[row][columns[strip.begin + i]];
        part[2 * i].add(cell);
        part[2 * i + 1].add(-cell);
      }
    }
    const std::scoped_lock lock(merging);
    for (std::size_t i = 0; i < part.size(); ++i) tails[2 * strip.begin + i].merge(part[i]);
  });
}

}  // namespace kinfill
