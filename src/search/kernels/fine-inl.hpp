// Sums fine codes; fine_codes.hpp explains them. Included once for each instruction set.
#if defined(KINFILL_SEARCH_FINE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_FINE_INL
#undef KINFILL_SEARCH_FINE_INL
#else
#define KINFILL_SEARCH_FINE_INL
#endif

#include "search/filters/fine_codes.hpp"
#include "search/kernels/ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

/// The sum of squared code differences over the columns that both rows observe.
HWY_INLINE double fine_sum(std::span<const fine::Code> query, std::span<const fine::Code> donor) {
  const hn::ScalableTag<fine::Code> d;
  const hn::ScalableTag<std::int32_t> wide;
  constexpr std::size_t kAddsThatFit = 64;  // Of two squares each, in a 32-bit lane.
  const auto beyond = hn::Set(d, 2 * fine::kTopCode + 1);
  std::int64_t total = 0;
  for (Range rest{0, query.size()}; !rest.empty();) {
    const Range run = rest.take(kAddsThatFit * kLanes);
    auto sum = hn::Zero(wide);
    auto other = hn::Zero(wide);
    HWY_UNROLL(2)
    for (std::size_t j = run.begin; j < run.end; j += kLanes) {
      auto difference = hn::Sub(hn::LoadU(d, &query[j]), hn::LoadU(d, &donor[j]));
      difference = hn::IfThenElseZero(hn::Lt(difference, beyond), difference);
      sum = hn::ReorderWidenMulAccumulate(wide, difference, difference, sum, other);
    }
    std::array<std::int32_t, hn::MaxLanes(wide)> lanes;
    hn::StoreU(hn::Add(sum, other), wide, lanes.data());
    for (const std::int32_t lane : lanes) total += lane;
  }
  return static_cast<double>(total);
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
