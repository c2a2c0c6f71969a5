// The interval filter; interval_codes.hpp explains it. Included once for each instruction set.
#if defined(KINFILL_SEARCH_INTERVAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_INTERVAL_INL
#undef KINFILL_SEARCH_INTERVAL_INL
#else
#define KINFILL_SEARCH_INTERVAL_INL
#endif

#include "search/filters/interval_codes.hpp"
#include "search/kernels/stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

class IntervalBound {
 public:
  HWY_INLINE IntervalBound(const Batch& batch, const interval::LeafCodes& codes)
      : mismatch_(to_lane(codes.steps_per_unit * codes.steps_per_unit)),
        sums_per_square_(codes.steps_per_unit * codes.steps_per_unit /
                         static_cast<double>(1 << stage_shift(batch.columns()))) {}

  [[nodiscard]] HWY_INLINE Ceiling ceiling(std::size_t /*slot*/, double limit) const {
    return {0, widened(limit) * sums_per_square_};
  }
  [[nodiscard]] HWY_INLINE category::Weights category_weights(std::size_t /*slot*/) const {
    return {mismatch_, 0};
  }

 private:
  Lane mismatch_;
  double sums_per_square_;
};

template <std::size_t kRows>
class IntervalFilter {
 public:
  using Bound = IntervalBound;

  HWY_INLINE IntervalFilter(const Batch& batch, const interval::LeafCodes& codes,
                            const interval::PairValues* factors)
      : bound_(batch, codes), batch_(batch), leaf_(codes), factors_(factors) {}

  [[nodiscard]] HWY_INLINE const Bound& bound() const { return bound_; }

  /// Stages double in length, and none crosses a multiple of kStageColumns.
  [[nodiscard]] HWY_INLINE std::size_t stage_length(std::size_t begin) const {
    return begin == 0 ? batch_.stage_columns
                      : std::min(begin, kStageColumns - begin % kStageColumns);
  }

  HWY_INLINE void begin(Range stage, std::size_t slot) { code_query(stage, slot); }

  /// The next query is put on the grid while this one is summed, which hides the latency.
  HWY_INLINE void sum(Range stage, std::size_t slot, std::size_t next_slot, Totals& totals) {
    const Words& query = words_[turn_];
    code_query(stage, next_slot);

    const std::size_t first = stage.begin / 2;
    const std::size_t word = first / bits::kPerWord;
    const bits::Word pairs =
        (leaf_.pairs[word] & batch_.interval_queries[slot].pairs[word]) >> first % bits::kPerWord &
        bits::lowest(pairs_in(stage.size()));
    const Lane* lanes = leaf_.lanes + first * 2 * kRows;

    constexpr std::size_t kVectors = kVectorsAtOnce<kRows>;
    for (std::size_t row = 0; row < kRows; row += kVectors * kLanes) {
      std::array<Lanes, kVectors> sums;
      sums.fill(hn::Zero(kLaneTag));
      for (bits::Word rest = pairs; rest != 0; rest &= rest - 1) {
        const auto pair = static_cast<std::size_t>(std::countr_zero(rest));
        const Lanes low = spread(query[2 * pair]);
        const Lanes high = spread(query[2 * pair + 1]);
        const Lane* lows = lanes + pair * 2 * kRows + row;
        HWY_UNROLL(8)
        for (std::size_t v = 0; v < kVectors; ++v) {
          const Lanes space =
              hn::Or(excess_bytes(low, hn::Load(kLaneTag, lows + kRows + v * kLanes)),
                     excess_bytes(hn::Load(kLaneTag, lows + v * kLanes), high));
          sums[v] = pinned(hn::SaturatedAdd(dot_bytes(space, space), sums[v]));
        }
      }
      totals.add(sums, [row](std::size_t v) { return row + v * kLanes; });
    }
  }

 private:
  /// For each pair of a stage, a query's low codes twice and its high codes twice.
  struct alignas(kBlockBytes) Words : std::array<std::uint32_t, kStageColumns> {};

  HWY_INLINE void code_query(Range stage, std::size_t slot) {
    using interval::PairValues;
    const hn::CappedTag<double, PairValues::kPairs> d;
    const hn::RebindToUnsigned<decltype(d)> wide;
    // Adding 2^52 rounds to a whole number, and leaves it in the low bits.
    const auto zero = hn::Set(d, 0x1p52);
    const auto top = hn::Set(d, 0x1p52 + interval::kTopCode);
    const auto scale = hn::Set(d, leaf_.steps_per_unit);
    const auto high_half = hn::Set(wide, 0xFFFF'FFFF'0000'0000);

    turn_ ^= 1;
    const interval::Query::Group* groups = batch_.interval_queries[slot].groups.data();
    for (std::size_t pair = stage.begin / 2; 2 * pair < stage.end; pair += hn::MaxLanes(d)) {
      const interval::Query::Group& group = groups[pair / PairValues::kPairs];
      const PairValues& origins = leaf_.origins[pair / PairValues::kPairs];
      const std::size_t i = pair % PairValues::kPairs;
      const auto even = hn::Sub(hn::Load(d, &group.values.even[i]), hn::Load(d, &origins.even[i]));
      const auto odd = hn::Sub(hn::Load(d, &group.values.odd[i]), hn::Load(d, &origins.odd[i]));
      const PairValues& factors = factors_[pair / PairValues::kPairs];
      const auto even_scale = hn::Mul(scale, hn::Load(d, &factors.even[i]));
      const auto odd_scale = hn::Mul(scale, hn::Load(d, &factors.odd[i]));
      const auto even_code = hn::Min(hn::Max(hn::MulAdd(even, even_scale, zero), zero), top);
      const auto odd_code = hn::Min(hn::Max(hn::MulAdd(odd, odd_scale, zero), zero), top);
      auto word = hn::AndNot(high_half, hn::Or(hn::BitCast(wide, even_code),
                                               hn::ShiftLeft<8>(hn::BitCast(wide, odd_code))));
      word = hn::Or(word, hn::ShiftLeft<16>(word));
      word = hn::Add(hn::Or(word, hn::ShiftLeft<32>(word)), hn::Set(wide, 0x0101'0101'0000'0000));
      // A gap's low code becomes the least, and its high code the greatest.
      const auto gap = hn::Load(wide, &group.gap_bits[i]);
      word = hn::Xor(hn::Or(word, gap), hn::AndNot(high_half, gap));
      std::memcpy(&words_[turn_][2 * pair - stage.begin], &word, hn::MaxLanes(d) * sizeof(double));
    }
  }

  std::array<Words, 2> words_;
  Bound bound_;
  const Batch& batch_;
  const interval::LeafCodes& leaf_;
  const interval::PairValues* factors_;
  std::size_t turn_ = 0;
};

template <std::size_t kRows>
HWY_NOINLINE void play_interval_rows(const Scan& scan, Players& players,
                                     const interval::LeafCodes& codes) {
  IntervalFilter<kRows> filter(scan.batch, codes, scan.codes.intervals->factors());
  play_stages<kRows>(scan, players, filter);
}

inline void scan_codes(const Visit& visit, const Slots& active, const interval::LeafCodes& codes) {
  static_assert(kLeafRows == 4 * kBlockRows);
  constexpr std::array kByBlocks{play_interval_rows<kBlockRows>, play_interval_rows<2 * kBlockRows>,
                                 play_interval_rows<3 * kBlockRows>,
                                 play_interval_rows<4 * kBlockRows>};
  // Where few queries reach a leaf, waiting for its first stage would take longer than summing it.
  constexpr std::size_t kFirstPairs = 4;
  const std::size_t lanes =
      std::min(kFirstPairs, pairs_in(visit.batch.order().numbers().size())) * 2 * codes.rows;
  if (lanes > 0) {
    __builtin_prefetch(codes.origins);
    __builtin_prefetch(codes.pairs);
  }
  for (std::size_t lane = 0; lane < lanes; lane += kBlockRows)
    __builtin_prefetch(codes.lanes + lane);
  const IntervalBound bound(visit.batch, codes);
  Players players;
  for (const std::size_t slot : bits::Members(active))
    players.add(slot, bound.ceiling(slot, visit.limit(slot)).at(visit.scope.shared[slot]));
  kByBlocks[codes.rows / kBlockRows - 1](visit, players, codes);
  if (players.count > 0) refine(visit, bound, players);
}

inline void scan_intervals(const Visit& visit, const Slots& active) {
  const interval::LeafCodes& codes = (*visit.codes.intervals)[visit.leaf];
  if (codes.coarse == nullptr) return scan_codes(visit, active, codes);

  constexpr Lane kTooHigh = 0xC000;  // Sums saturate before they pass a ceiling like this.
  const IntervalBound bound(visit.batch, codes);
  Slots far{};
  for (const std::size_t slot : bits::Members(active)) {
    const double limit = visit.limit(slot);
    bits::add(
        far.data(), slot,
        limit < kInfinity && bound.ceiling(slot, limit).at(visit.scope.shared[slot]) > kTooHigh);
  }
  if (far != active) scan_codes(visit, bits::without(active, far), codes);
  if (bits::any(far)) scan_codes(visit, far, *codes.coarse);
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
