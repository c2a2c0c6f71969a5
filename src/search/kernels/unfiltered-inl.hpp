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
    visit.batch.pairs_examined += visit.leaf.members.size();
    refiner.add(slot, 0, kZeroSums.data(), first_rows(visit.leaf.members.size()));
  }
  refiner.finish();
}

/// The rows of a leaf that lack at most `allowed` of some columns.
HWY_INLINE RowSet rows_sharing(const Leaf& leaf, std::span<const bits::Word> columns,
                               std::size_t allowed) {
  std::array<RowSet, Batch::kMostLacking + 1> lacking_at_most;
  std::fill_n(lacking_at_most.begin(), allowed + 1, first_rows(leaf.members.size()));
  for (const std::size_t column : bits::Members(columns)) {
    const RowSet& observers = leaf.observers[column];
    for (std::size_t count = allowed; count > 0; --count) {
      for (std::size_t w = 0; w < observers.size(); ++w)
        lacking_at_most[count][w] =
            (lacking_at_most[count][w] & observers[w]) | lacking_at_most[count - 1][w];
    }
    lacking_at_most[0] = bits::common(lacking_at_most[0], observers);
    if (!bits::any(lacking_at_most[allowed])) break;
  }
  return lacking_at_most[allowed];
}

inline void scan_eligible(const Visit& visit, Slots& active) {
  constexpr std::size_t kCheaperThanFilter = 3;  // Exact keys.
  Batch& batch = visit.batch;
  const Slots demanding = bits::common(active, batch.demanding());
  const ZeroBound bound;
  Refiner<ZeroBound> refiner(visit, bound);
  Slots served{};
  for (const std::size_t slot : bits::Members(demanding)) {
    const auto observed = batch.observed(slot);
    const RowSet rows =
        rows_sharing(visit.leaf, observed, bits::count(observed) - batch.least_shared(slot));
    if (bits::count(rows) > kCheaperThanFilter) continue;
    bits::add(served.data(), slot);
    batch.pairs_examined += visit.leaf.members.size();
    if (bits::any(rows)) refiner.add(slot, 0, kZeroSums.data(), rows);
  }
  refiner.finish();
  active = bits::without(active, served);
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
