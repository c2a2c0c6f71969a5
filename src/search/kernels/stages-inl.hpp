// What the two filters have in common. Included once for each instruction set.
#if defined(KINFILL_SEARCH_STAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_STAGES_INL
#undef KINFILL_SEARCH_STAGES_INL
#else
#define KINFILL_SEARCH_STAGES_INL
#endif

#include "search/kernels/category-inl.hpp"
#include "search/kernels/ops-inl.hpp"
#include "search/kernels/refine-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

/// How many vectors of sums stay in registers. Short vectors take a leaf in several passes.
template <std::size_t kRows>
inline constexpr std::size_t kVectorsAtOnce = kLanes < 16 ? 4 : kRows / kLanes;

/// A query that is still in play against a leaf.
struct Player {
  std::uint32_t slot;
  Lane ceiling;
};

/// After a stage, the sums of player i are at `Batch::sums[i]`. One place is spare, so that a
/// filter may look ahead.
struct Players : std::array<Player, kMaxBatch + 1> {
  HWY_INLINE void add(std::size_t slot, Lane ceiling) {
    (*this)[count++] = {static_cast<std::uint32_t>(slot), ceiling};
  }

  std::size_t count = 0;
};

/// Adds a stage's sums to a query's totals, and keeps the least of those.
class Totals {
 public:
  /// `before` is null in the first stage.
  HWY_INLINE Totals(const Lane* before, Lane* after, int shift)
      : least_(hn::Set(kLaneTag, 0xFFFF)), before_(before), after_(after), shift_(shift) {}

  /// Vector v holds the rows from `row_of(v)`.
  template <std::size_t kVectors, class RowOf>
  HWY_INLINE void add(std::array<Lanes, kVectors>& sums, const RowOf& row_of) {
    if (shift_ != 0) {
      for (Lanes& sum : sums) sum = hn::ShiftRightSame(sum, shift_);
    }
    if (before_ != nullptr) {
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[v] = hn::SaturatedAdd(sums[v], hn::Load(kLaneTag, before_ + row_of(v)));
      }
    }
    for (std::size_t v = 0; v < kVectors; ++v) {
      hn::Store(sums[v], kLaneTag, after_ + row_of(v));
      least_ = hn::Min(least_, sums[v]);
    }
  }

  [[nodiscard]] HWY_INLINE bool any_within(Lane ceiling) const {
    return !hn::AllFalse(kLaneTag, at_most(least_, hn::Set(kLaneTag, ceiling)));
  }

 private:
  Lanes least_;
  const Lane* before_;
  Lane* after_;
  int shift_;
};

/// Takes some players through one stage, by calling `sum(i, totals)` for each. Moves those that
/// outlive it to the front, and returns their number.
template <class Sum>
HWY_INLINE std::size_t play_stage(Batch& batch, Player* players, std::size_t count, bool is_first,
                                  const Sum& sum) {
  const int shift = stage_shift(batch.columns());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Player player = players[i];
    // Totals move up with their players, so a dropped query touches no new memory.
    Totals totals(is_first ? nullptr : batch.sums[i].data(), batch.sums[kept].data(), shift);
    sum(i, totals);
    players[kept] = player;
    kept += totals.any_within(player.ceiling) ? 1 : 0;
  }
  return kept;
}

template <std::size_t kRows, class Bound>
HWY_NOINLINE std::size_t play_categories(const Scan& scan, const Bound& bound, Player* players,
                                         std::size_t count) {
  Batch& batch = scan.batch;
  const Lane* leaf = (*scan.codes.categories)[scan.leaf];
  const std::size_t stages = divide_up(batch.order().categories().size(), kStageColumns);
  for (std::size_t stage = 0; stage < stages; ++stage) {
    const bool is_first = stage == 0 && batch.order().numbers().empty();
    count = play_stage(batch, players, count, is_first,
                       [&](std::size_t i, Totals& totals) KINFILL_INLINE_LAMBDA {
                         const std::size_t slot = players[i].slot;
                         sum_categories<kRows>(batch.category_queries[slot], stage, leaf,
                                               bound.category_weights(slot), totals);
                       });
  }
  return count;
}

/// Takes queries through a leaf's columns a stage at a time, dropping each as soon as all its sums
/// pass its ceiling.
template <std::size_t kRows, class Filter>
HWY_INLINE void play_stages(const Scan& scan, Players& players, Filter& filter) {
  Batch& batch = scan.batch;
  std::size_t count = players.count;
  batch.work.examined += count * scan.leaf.members.size();
  for (Range rest{0, batch.order().numbers().size()}; count > 0 && !rest.empty();) {
    const Range stage = rest.take(filter.stage_length(rest.begin));
    players[count] = players[0];
    filter.begin(stage, players[0].slot);
    const std::size_t kept =
        play_stage(batch, players.data(), count, stage.begin == 0,
                   [&](std::size_t i, Totals& totals) KINFILL_INLINE_LAMBDA {
                     filter.sum(stage, players[i].slot, players[i + 1].slot, totals);
                   });
    if (stage.begin == 0) batch.first_stages.add(count, kept);
    count = kept;
  }
  if (count > 0 && scan.codes.categories)
    count = play_categories<category::padded(kRows)>(scan, filter.bound(), players.data(), count);
  players.count = count;
}

/// Refines the players that a filter has left. Returns the queries whose lists changed.
template <class Bound>
HWY_NOINLINE Slots refine(const Visit& visit, const Bound& bound, const Players& players) {
  Refiner<Bound> refiner(visit, bound);
  const RowSet rows = first_rows(visit.leaf.members.size());
  for (std::size_t i = 0; i < players.count; ++i)
    refiner.add(players[i].slot, players[i].ceiling, visit.batch.sums[i].data(), rows);
  return refiner.finish();
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
