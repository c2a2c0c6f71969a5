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

alignas(kBlockBytes) inline constexpr std::array<Lane, kLeafRows> kZeroSums{};

inline void scan_unfiltered(const Visit& visit, const Slots& active) {
  const ZeroBound bound;
  Refiner<ZeroBound> refiner(visit, bound);
  for (const std::size_t slot : bits::Members(active)) {
    visit.batch.work.examined += visit.leaf.members.size();
    refiner.add(slot, 0, kZeroSums.data(), first_rows(visit.leaf.members.size()));
  }
  refiner.finish();
}

inline void scan_eligible(const Visit& visit, Slots& active) {
  constexpr std::size_t kCheaperThanFilter = 3;  // Exact keys.
  Batch& batch = visit.batch;
  const Slots demanding = bits::common(active, batch.demanding());
  const ZeroBound bound;
  Refiner<ZeroBound> refiner(visit, bound);
  Slots served{};
  for (const std::size_t slot : bits::Members(demanding)) {
    const RowSet rows = visit.leaf.rows_sharing(batch.observed(slot), batch.may_lack(slot));
    if (bits::count(rows) > kCheaperThanFilter) continue;
    bits::add(served.data(), slot);
    batch.work.examined += visit.leaf.members.size();
    if (bits::any(rows)) refiner.add(slot, 0, kZeroSums.data(), rows);
  }
  refiner.finish();
  active = bits::without(active, served);
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
