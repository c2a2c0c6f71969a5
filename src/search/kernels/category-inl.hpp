// Counts unequal categories; category_codes.hpp explains how. Included once for each instruction
// set.
#if defined(KINFILL_SEARCH_CATEGORY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_CATEGORY_INL
#undef KINFILL_SEARCH_CATEGORY_INL
#else
#define KINFILL_SEARCH_CATEGORY_INL
#endif

#include "search/filters/category_codes.hpp"
#include "search/kernels/ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

/// Adds to `totals` what one stage of a query's categories adds to its sum with each of a leaf's
/// `kRows` rows.
template <std::size_t kRows, class Totals>
HWY_INLINE void sum_categories(const category::Query& query, std::size_t stage, const Lane* leaf,
                               category::Weights weights, Totals& totals) {
  constexpr std::size_t kHalfRows = kRows / 2;
  constexpr std::size_t kHalf = std::min<std::size_t>(4, kHalfRows / kLanes);
  const std::uint32_t* codes = query.codes.data() + stage * kStageColumns;
  const Lane* lanes = leaf + stage * kStageColumns * kHalfRows;
  const Lanes gap = spread(category::kGapCode * 0x0101'0101U);
  const Lanes observed = spread(std::popcount(query.observed[stage]) * 0x0101'0101U);
  const Lanes most_that_fit = hn::Set(kLaneTag, 0xFFFF / std::max<Lane>(1, weights.mismatch));
  const auto weigh = [&](Lanes mismatches, Lanes unshared) KINFILL_INLINE_LAMBDA {
    return hn::SaturatedAdd(
        hn::Mul(hn::Min(mismatches, most_that_fit), hn::Set(kLaneTag, weights.mismatch)),
        hn::Mul(unshared, hn::Set(kLaneTag, weights.unshared)));
  };

  for (std::size_t row = 0; row < kHalfRows; row += kHalf * kLanes) {
    std::array<Lanes, kHalf> matches;
    std::array<Lanes, kHalf> gaps;
    matches.fill(hn::Zero(kLaneTag));
    gaps.fill(hn::Zero(kLaneTag));
    for (bits::Word rest = query.observed[stage]; rest != 0; rest &= rest - 1) {
      const auto place = static_cast<std::size_t>(std::countr_zero(rest));
      const Lanes code = spread(codes[place]);
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < kHalf; ++v) {
        const Lanes donors = hn::Load(kLaneTag, lanes + place * kHalfRows + row + v * kLanes);
        matches[v] = count_equal_bytes(matches[v], donors, code);
        gaps[v] = count_equal_bytes(gaps[v], donors, gap);
      }
    }
    std::array<Lanes, 2 * kHalf> sums;
    for (std::size_t v = 0; v < kHalf; ++v) {
      const Lanes mismatches = hn::Sub(hn::Sub(observed, matches[v]), gaps[v]);  // No byte borrows.
      sums[v] = weigh(low_bytes(mismatches), low_bytes(gaps[v]));
      sums[v + kHalf] = weigh(high_bytes(mismatches), high_bytes(gaps[v]));
    }
    totals.add(sums,
               [row](std::size_t v) { return row + v % kHalf * kLanes + v / kHalf * kHalfRows; });
  }
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
