// Gives a filter's survivors their exact keys. Included once for each instruction set.
#if defined(KINFILL_SEARCH_KEY_QUEUE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_KEY_QUEUE_INL
#undef KINFILL_SEARCH_KEY_QUEUE_INL
#else
#define KINFILL_SEARCH_KEY_QUEUE_INL
#endif

#include "method/metric.hpp"
#include "search/kernels/fine-inl.hpp"
#include "search/kernels/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

struct Candidate {
  std::uint32_t slot;
  LocalRow row;
  std::uint32_t shared;
  double key;
};

/// Pairs of a query and a row of one leaf wait here, so that their fetches from memory overlap.
///
/// `Taker` has `limit(candidate)`, above which a key is of no use; `prefetch(slot)`; and
/// `take(slot, candidates)`, which gets them with their keys.
template <class Taker>
class KeyQueue {
 public:
  HWY_INLINE KeyQueue(const Scan& scan, Taker& taker) : scan_(scan), taker_(taker) {}

  /// Tests rows again, now with their true counts of shared columns, and queues those that pass.
  /// `ceiling_of(row)` gives the Ceiling for a row's sum.
  template <class CeilingOf>
  HWY_INLINE void push(std::size_t slot, const RowSet& rows, const Lane* sums,
                       const CeilingOf& ceiling_of) {
    const Batch& batch = scan_.batch;
    const Leaf& leaf = scan_.leaf;
    __builtin_prefetch(batch.row(slot).data());
    const auto observed = batch.observed(slot);
    const std::uint32_t least_shared = batch.least_shared(slot);
    for (const std::size_t row : bits::Members(rows)) {
      std::uint32_t shared = 0;
      for (std::size_t w = 0; w < observed.size(); ++w) {
        shared += std::popcount(observed[w] & leaf.columns_of(row, w, batch.columns()));
      }
      waiting_[count_] = {static_cast<std::uint32_t>(slot), leaf.members[row], shared, 0};
      const bool near = sums[row] <= ceiling_of(row).at(shared);
      count_ += static_cast<std::size_t>(near) & static_cast<std::size_t>(shared >= least_shared);
    }
    if (count_ >= kEnoughWaiting) flush();
  }

  HWY_NOINLINE void flush() {
    Batch& batch = scan_.batch;
    if (scan_.codes.fine) {
      for (const Candidate& candidate : std::span(waiting_).first(std::exchange(count_, 0))) {
        if (!fails_second_look(*scan_.codes.fine, candidate)) waiting_[count_++] = candidate;
      }
    }
    const auto waiting = std::span(waiting_).first(std::exchange(count_, 0));
    batch.work.refined += waiting.size();
    // The keys have a loop of their own, free of branches that would stall their loads.
    const TableView donors = scan_.shard.cells;
    for (const Candidate& candidate : waiting) {
      constexpr std::size_t kCellsInLine = 8;
      const auto cells = donors[candidate.row];
      for (std::size_t j = 0; j < std::min(cells.size(), 8 * kCellsInLine); j += kCellsInLine) {
        __builtin_prefetch(&cells[j]);
      }
      __builtin_prefetch(&cells.back());
    }
    for (std::uint32_t last = kMaxBatch; const Candidate& candidate : waiting) {
      if (std::exchange(last, candidate.slot) != candidate.slot) taker_.prefetch(candidate.slot);
    }
    const Metric& metric = batch.order().metric();
    for (Candidate& candidate : waiting)
      candidate.key =
          metric.key(batch.row(candidate.slot), donors[candidate.row], candidate.shared);
    for (auto run = waiting.begin(); run != waiting.end();) {
      const auto end = std::find_if(run, waiting.end(),
                                    [&](const Candidate& next) { return next.slot != run->slot; });
      taker_.take(run->slot, {run, end});
      run = end;
    }
  }

 private:
  static constexpr std::size_t kEnoughWaiting = 32;

  [[nodiscard]] HWY_INLINE bool fails_second_look(const fine::Donors& fine,
                                                  const Candidate& candidate) const {
    const auto donor = fine[candidate.row];
    const auto query =
        std::span(scan_.batch.fine_codes).subspan(candidate.slot * donor.size(), donor.size());
    return fine_sum(query, donor) > fine.ceiling(taker_.limit(candidate), candidate.shared);
  }

  const Scan& scan_;
  Taker& taker_;
  std::size_t count_ = 0;
  std::array<Candidate, kEnoughWaiting + kLeafRows> waiting_;
};

/// Those of `rows` whose sums are at most `ceiling`.
[[nodiscard]] HWY_INLINE RowSet within(const Lane* sums, Lane ceiling, RowSet rows) {
  const Lanes ceilings = hn::Set(kLaneTag, ceiling);
  // Lanes past the leaf's end hold stale sums, but are not in `rows`.
  for (std::size_t w = 0; w < rows.size(); ++w)
    rows[w] &= bits_at_most(sums + w * bits::kPerWord, ceilings);
  return rows;
}

/// At least `wanted` of `rows`, those with the lowest sums, and seldom many more. No sum of theirs
/// is above `top`.
[[nodiscard]] HWY_INLINE RowSet lowest(const Lane* sums, std::size_t wanted, Lane top,
                                       RowSet rows) {
  for (Lane bottom = 0; bottom < top && bits::count(rows) > wanted + wanted / 2;) {
    const auto middle = static_cast<Lane>(bottom + (top - bottom) / 3);
    const RowSet below = within(sums, middle, rows);
    if (bits::count(below) >= wanted) {
      rows = below;
      top = middle;
    } else {
      bottom = static_cast<Lane>(middle + 1);
    }
  }
  return rows;
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
