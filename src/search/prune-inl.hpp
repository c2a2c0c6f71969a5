// Rules out whole subtrees, with one query in each lane. Included once for each instruction set.
#if defined(KINFILL_SEARCH_PRUNE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_PRUNE_INL
#undef KINFILL_SEARCH_PRUNE_INL
#else
#define KINFILL_SEARCH_PRUNE_INL
#endif

#include "search/batch.hpp"
#include "search/ops-inl.hpp"
#include "search/outline.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

inline void enter(const Batch& batch, Scope& scope, Slots& active) {
  const bool inner = &scope != &batch.whole;
  Slots kept{};
  for (const std::size_t slot : bits::Members(active)) {
    const auto observed = batch.observed(slot);
    int shared = 0;
    for (std::size_t w = 0; w < observed.size(); ++w) {
      shared += std::popcount(observed[w] & scope.columns[w]);
    }
    scope.shared[slot] = static_cast<float>(shared);
    if (inner && bits::test(scope.columns, batch.whole.loosest_column[slot])) {
      scope.inherit(slot, batch.whole);
    } else {
      scope.settle(slot, batch.gaps(slot));
    }
    bits::add(kept.data(), slot, shared > 0 && scope.limit[slot] >= 0);
  }
  active = kept;
}

/// Every row of the node observes the box's columns, so a query's squared distance to the box, over
/// those that it observes too, is part of its sum with any of them.
inline void prune(const Batch& batch, const Scope& scope, std::span<const Side> box,
                  RowNumber first_row, Slots& active) {
  const hn::ScalableTag<float> d;
  constexpr std::size_t kQueries = hn::MaxLanes(d);
  constexpr std::size_t kAtOnce = 4;  // Vectors that share each side's loads.

  // List the vectors that hold an active query, padded by repeating the first.
  std::array<std::uint16_t, kMaxBatch / kQueries + kAtOnce> firsts;
  std::size_t count = 0;
  HWY_UNROLL(32)
  for (std::size_t slot = 0; slot < kMaxBatch; slot += kQueries) {
    firsts[count] = static_cast<std::uint16_t>(slot);
    const bits::Word lanes = active[slot / bits::kPerWord] >> slot % bits::kPerWord;
    count += (lanes & bits::lowest(kQueries)) != 0 ? 1 : 0;
  }
  std::fill_n(&firsts[count], kAtOnce, firsts[0]);

  const auto lowest_row = hn::Set(d, static_cast<float>(first_row));
  Slots kept{};
  for (std::size_t i = 0; i < count; i += kAtOnce) {
    std::array<hn::Vec<decltype(d)>, kAtOnce> sums;
    sums.fill(hn::Zero(d));
    for (const Side& side : box) {
      const float* cells = batch.leading(side.place).data();
      const auto low = hn::Set(d, side.low);
      const auto high = hn::Set(d, side.high);
      for (std::size_t v = 0; v < kAtOnce; ++v) {
        const auto cell = hn::Load(d, cells + firsts[i + v]);
        const auto outside = positive_part(hn::Max(hn::Sub(low, cell), hn::Sub(cell, high)));
        sums[v] = hn::MulAdd(outside, outside, sums[v]);
      }
    }
    for (std::size_t v = 0; v < kAtOnce; ++v) {
      const std::size_t slot = firsts[i + v];
      const auto limit =
          hn::Min(hn::Load(d, &scope.box_limit[slot]), hn::Load(d, &batch.whole.box_limit[slot]));
      const auto last_row =
          hn::Min(hn::Load(d, &scope.last_row[slot]), hn::Load(d, &batch.whole.last_row[slot]));
      const auto near = hn::Le(sums[v], hn::Mul(limit, hn::Load(d, &scope.shared[slot])));
      kept[slot / bits::kPerWord] |= mask_bits(d, hn::And(near, hn::Le(lowest_row, last_row)))
                                     << slot % bits::kPerWord;
    }
  }
  for (std::size_t w = 0; w < active.size(); ++w) active[w] &= kept[w];
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
