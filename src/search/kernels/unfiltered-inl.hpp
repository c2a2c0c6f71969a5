// Scans a leaf with no filter. Included once for each instruction set.
#if defined(KINFILL_SEARCH_UNFILTERED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_UNFILTERED_INL
#undef KINFILL_SEARCH_UNFILTERED_INL
#else
#define KINFILL_SEARCH_UNFILTERED_INL
#endif

#include "search/kernels/refine-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

/// The bound of zero, which rules nothing out.
struct ZeroBound {
  [[nodiscard]] static Ceiling ceiling(std::size_t /*slot*/, double /*limit*/) { return {0, 0}; }
};

inline void scan_unfiltered(const Visit& visit, const Slots& active) {
  alignas(kBlockBytes) static constexpr std::array<Lane, kLeafRows> kSums{};
  const ZeroBound bound;
  Refiner<ZeroBound> refiner(visit, bound);
  for (const std::size_t slot : bits::Members(active)) {
    visit.batch.pairs_examined += visit.leaf.members.size();
    refiner.add(slot, 0, kSums.data());
  }
  refiner.finish();
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
