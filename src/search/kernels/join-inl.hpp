// Offers pairs of a shard's own rows to their pools. Included once for each instruction set.
#if defined(KINFILL_SEARCH_JOIN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_JOIN_INL
#undef KINFILL_SEARCH_JOIN_INL
#else
#define KINFILL_SEARCH_JOIN_INL
#endif

#include "search/join/pools.hpp"
#include "search/kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

/// A batch's meeting with a leaf. Where it goes both ways, a pair is kept if it is within the limit
/// of either row.
class Join {
 public:
  HWY_INLINE Join(const Scan& scan, Pools& pools, std::span<const LocalRow> owners, bool both_ways)
      : scan_(scan),
        queries_(scan.batch.products),
        pools_(pools),
        owners_(owners),
        both_ways_(both_ways) {}

  HWY_NOINLINE void run(const Slots& active) {
    const auto members = scan_.leaf.members;
    for (std::size_t row = 0; both_ways_ && row < members.size(); ++row) {
      row_ceilings_[row] = to_lane(queries_.full_ceiling(pools_.limit(members[row])) + 1);
      bits::add(unbounded_.data(), row, row_ceilings_[row] == kHighest);
    }
    const std::uint32_t highest = std::ranges::max(row_ceilings_);
    Players players;
    for (const std::size_t slot : bits::Members(active)) {
      const double limit = own_limit(slot);
      queries_.follow(slot, limit);
      own_ceilings_[slot] = queries_.ceiling_for_any_row(slot, limit);
      const Lane theirs =
          highest == kHighest
              ? kHighest
              : to_lane((highest * queries_.share_observed(slot) >> 16) + kLostInShare);
      players.add(slot, std::max(own_ceilings_[slot], theirs));
    }
    play_products(scan_, players);

    KeyQueue<Join> queue(scan_, *this);
    for (std::size_t i = 0; i < players.count; ++i) {
      const std::uint32_t slot = players[i].slot;
      const Lane* sums = scan_.batch.sums[i].data();
      const auto ceiling_of = [&](std::size_t row) KINFILL_INLINE_LAMBDA {
        return queries_.ceiling(slot, limit({slot, members[row], 0, 0}));
      };
      RowSet rows = near_rows(slot, sums);
      // The likeliest of many rows go first, since the limit that they set rules out most others.
      if (bits::count(rows) > 2 * pools_.depth()) {
        const RowSet likeliest = lowest(sums, pools_.depth(), players[i].ceiling, rows);
        queue.push(slot, likeliest, sums, ceiling_of);
        queue.flush();
        rows = bits::without(rows, likeliest);
      }
      if (bits::any(rows)) queue.push(slot, rows, sums, ceiling_of);
    }
    queue.flush();
  }

  [[nodiscard]] HWY_INLINE double limit(const Candidate& candidate) const {
    return std::max(own_limit(candidate.slot), both_ways_ ? pools_.limit(candidate.row) : 0);
  }
  HWY_INLINE void prefetch(std::size_t slot) const {
    __builtin_prefetch(&pools_[owners_[slot]].back());
  }
  HWY_INLINE void take(std::size_t slot, std::span<Candidate> candidates) {
    for (const Candidate& candidate : candidates) {
      pools_.offer(owners_[slot], {candidate.key, candidate.row});
      if (both_ways_) pools_.offer(candidate.row, {candidate.key, owners_[slot]});
    }
    own_limit(slot) = pools_.limit(owners_[slot]);
  }

 private:
  static constexpr Lane kHighest = 0xFFFF;
  /// By rounding, in taking a share of a ceiling.
  static constexpr Lane kLostInShare = 2;

  /// The batch keeps a copy, as other threads write to the cache lines that hold the pools' limits.
  [[nodiscard]] HWY_INLINE double& own_limit(std::size_t slot) const {
    return scan_.batch.whole.limit[slot];
  }

  /// The rows whose sums are within the query's ceiling or their own.
  [[nodiscard]] HWY_INLINE RowSet near_rows(std::size_t slot, const Lane* sums) const {
    const Lanes share = hn::Set(kLaneTag, queries_.share_observed(slot));
    const Lanes own = hn::Set(kLaneTag, own_ceilings_[slot]);
    const Lanes allowed = hn::Set(kLaneTag, kLostInShare);
    alignas(kBlockBytes) std::array<Lane, kLeafRows> excess;
    Lanes least = hn::Set(kLaneTag, kHighest);
    for (std::size_t row = 0; row < kLeafRows; row += kLanes) {
      const Lanes theirs = hn::MulHigh(hn::Load(kLaneTag, &row_ceilings_[row]), share);
      const Lanes over = hn::SaturatedSub(hn::Load(kLaneTag, sums + row), hn::Max(own, theirs));
      hn::Store(over, kLaneTag, &excess[row]);
      least = hn::Min(least, over);
    }
    if (hn::AllFalse(kLaneTag, at_most(least, allowed))) return unbounded_;
    const RowSet rows = within(excess.data(), kLostInShare, first_rows(scan_.leaf.members.size()));
    return {rows[0] | unbounded_[0], rows[1] | unbounded_[1]};
  }

  /// For each of the leaf's rows, QueryCodes::full_ceiling.
  alignas(kBlockBytes) std::array<Lane, kLeafRows> row_ceilings_{};
  BySlot<Lane> own_ceilings_{};
  RowSet unbounded_{};  ///< The rows whose ceilings are too high for a lane.
  const Scan& scan_;
  product::QueryCodes& queries_;
  Pools& pools_;
  std::span<const LocalRow> owners_;
  bool both_ways_;
};

inline void join(const Scan& scan, const Slots& active, Pools& pools,
                 std::span<const LocalRow> owners, Ways ways) {
  Join(scan, pools, owners, ways == Ways::both).run(active);
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
