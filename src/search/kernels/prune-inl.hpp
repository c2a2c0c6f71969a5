// Rules out whole subtrees, with one query in each lane. Included once for each instruction set.
#if defined(KINFILL_SEARCH_PRUNE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_PRUNE_INL
#undef KINFILL_SEARCH_PRUNE_INL
#else
#define KINFILL_SEARCH_PRUNE_INL
#endif

#include "search/batch.hpp"
#include "search/kernels/ops-inl.hpp"
#include "search/tree/outline.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

inline void enter(const Batch& batch, Scope& scope, Slots& active) {
  const bool inner = &scope != &batch.whole;
  Slots kept{};
  for (const std::size_t slot : bits::Members(active)) {
    const auto observed = batch.observed(slot);
    std::uint32_t shared = 0;
    for (std::size_t w = 0; w < observed.size(); ++w) {
      shared += std::popcount(observed[w] & scope.columns[w]);
    }
    scope.shared[slot] = static_cast<float>(shared);
    if (inner) {
      scope.follow(slot, batch.gaps(slot), batch.whole);
    } else {
      scope.settle(slot, batch.gaps(slot));
    }
    bits::add(kept.data(), slot, shared >= batch.least_shared(slot) && scope.limit[slot] >= 0);
  }
  active = kept;
}

/// Every row of the node observes the box's columns, so a query's squared distance to the box, over
/// those that it observes too, is part of its sum with any of them.
///
/// Each of `firsts` is the first slot of a vector. They share each side's loads.
template <std::size_t kVectors>
HWY_INLINE void prune_vectors(const Batch& batch, const Scope& scope, std::span<const Side> box,
                              float first_row, const std::array<std::size_t, kVectors>& firsts,
                              Slots& active) {
  const hn::ScalableTag<float> d;
  std::array<hn::Vec<decltype(d)>, kVectors> sums;
  sums.fill(hn::Zero(d));
  for (const Side& side : box) {
    const float* cells = batch.leading(side.place).data();
    const auto low = hn::Set(d, side.low);
    const auto high = hn::Set(d, side.high);
    for (std::size_t v = 0; v < kVectors; ++v) {
      const auto cell = hn::Load(d, cells + firsts[v]);
      const auto outside = positive_part(hn::Max(hn::Sub(low, cell), hn::Sub(cell, high)));
      sums[v] = hn::MulAdd(outside, outside, sums[v]);
    }
  }
  for (std::size_t v = 0; v < kVectors; ++v) {
    const std::size_t slot = firsts[v];
    const auto limit =
        hn::Min(hn::Load(d, &scope.box_limit[slot]), hn::Load(d, &batch.whole.box_limit[slot]));
    const auto last_row =
        hn::Min(hn::Load(d, &scope.last_row[slot]), hn::Load(d, &batch.whole.last_row[slot]));
    const auto too_far = hn::Gt(sums[v], hn::Mul(limit, hn::Load(d, &scope.shared[slot])));
    const bits::Word dropped =
        mask_bits(d, hn::Or(too_far, hn::Gt(hn::Set(d, first_row), last_row)));
    active[slot / bits::kPerWord] &= ~(dropped << slot % bits::kPerWord);
  }
}

inline void prune(const Batch& batch, const Scope& scope, std::span<const Side> box,
                  RowNumber first_row, Slots& active) {
  constexpr std::size_t kQueries = hn::MaxLanes(hn::ScalableTag<float>());
  constexpr std::size_t kWords = std::tuple_size_v<Slots>;
  constexpr std::size_t kGroup = std::max(kQueries, kWords);

  // One bit for each group of slots that has an active query: bit g + w for slot g of word w.
  bits::Word groups = 0;
  for (std::size_t w = 0; w < kWords; ++w) {
    bits::Word folded = active[w];
    for (std::size_t shift = 1; shift < kGroup; shift *= 2) folded |= folded >> shift;
    groups |= (folded & ~bits::Word{0} / bits::lowest(kGroup)) << w;
  }

  while (groups != 0) {
    std::array<std::size_t, 4> firsts{};
    const bits::Word spare = groups;  // Fills the places left over.
    for (std::size_t& first : firsts) {
      const auto bit = static_cast<std::size_t>(std::countr_zero(groups != 0 ? groups : spare));
      first = bit % kGroup * bits::kPerWord + bit / kGroup * kGroup;
      groups &= groups - 1;
    }
    for (std::size_t done = 0; done < kGroup; done += kQueries) {
      prune_vectors(batch, scope, box, static_cast<float>(first_row), firsts, active);
      for (std::size_t& first : firsts) first += kQueries;
    }
  }
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
