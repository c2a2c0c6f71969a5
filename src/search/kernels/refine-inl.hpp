// Gives a filter's survivors their exact keys. Included once for each instruction set.
#if defined(KINFILL_SEARCH_REFINE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_REFINE_INL
#undef KINFILL_SEARCH_REFINE_INL
#else
#define KINFILL_SEARCH_REFINE_INL
#endif

#include "method/metric.hpp"
#include "search/kernels/fine-inl.hpp"
#include "search/kernels/kernels.hpp"
#include "search/kernels/ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

/// Settles the queries that a filter could not drop, given its sum for each row of the leaf.
template <class Filter>
class Refiner {
 public:
  HWY_INLINE Refiner(const Visit& visit, const Filter& filter)
      : visit_(visit),
        batch_(visit.batch),
        leaf_(visit.leaf),
        metric_(batch_.order().metric()),
        filter_(filter) {}

  HWY_INLINE void add(std::size_t slot, Lane ceiling, const Lane* sums, RowSet rows) {
    sums_ = sums;
    rows = within(ceiling, rows);
    if (visit_.node.first_group != visit_.node.last_group) rows = of_own_group(slot, rows);
    if (bits::count(rows) > kFew) return sift(slot, ceiling, rows);
    enqueue(slot, rows);
  }

  /// Returns the queries whose lists changed.
  HWY_INLINE Slots finish() {
    flush();
    return improved_;
  }

 private:
  static constexpr std::size_t kFew = 6;
  /// Rows wait until there are this many, so that their fetches from memory overlap.
  static constexpr std::size_t kEnoughWaiting = 32;

  static constexpr std::size_t kLimitsAtOnce = 8;

  struct Lenders {
    double limit;
    RowSet rows;
  };
  struct Candidate {
    std::uint32_t slot;
    LocalRow row;
    std::uint32_t shared;
    double key;
  };

  [[nodiscard]] HWY_INLINE RowSet within(Lane ceiling, RowSet rows) const {
    const Lanes ceilings = hn::Set(kLaneTag, ceiling);
    // Lanes past the leaf's end hold stale sums, but are not in `rows`.
    for (std::size_t w = 0; w < rows.size(); ++w)
      rows[w] &= bits_at_most(sums_ + w * bits::kPerWord, ceilings);
    return rows;
  }

  [[nodiscard]] RowSet of_own_group(std::size_t slot, const RowSet& rows) const {
    RowSet kept{};
    for (const std::size_t row : bits::Members(rows)) {
      const auto cells = visit_.shard.cells[leaf_.members[row]];
      bits::add(kept.data(), row, metric_.group_of(cells) == batch_.group(slot));
    }
    return kept;
  }

  [[nodiscard]] HWY_INLINE Lane ceiling_for(std::size_t slot, double limit) const {
    return filter_.ceiling(slot, limit).at(visit_.scope.shared[slot]);
  }

  /// Takes the likeliest of many rows first, since the limits that they set rule out most others.
  HWY_NOINLINE void sift(std::size_t slot, Lane ceiling, RowSet pending) {
    if (batch_.lets_lack_few(slot))
      pending =
          bits::common(pending, leaf_.rows_sharing(batch_.observed(slot), batch_.may_lack(slot)));
    for (std::size_t wanted = batch_.queries().k() + 2;; wanted *= 3) {
      pending = useful(slot, pending);
      if (bits::count(pending) <= 2 * wanted) return enqueue(slot, pending);

      const RowSet likeliest = lowest(wanted, ceiling, pending);
      enqueue(slot, likeliest);
      flush();
      ceiling = ceiling_for(slot, visit_.limit(slot));
      pending = within(ceiling, bits::without(pending, likeliest));
    }
  }

  /// The rows that share a column with the query and are within the limit of a gap they can fill.
  [[nodiscard]] HWY_INLINE RowSet useful(std::size_t slot, RowSet rows) const {
    RowSet strangers = rows;
    for (const std::size_t column : bits::Members(batch_.observed(slot))) {
      strangers = bits::without(strangers, leaf_.observers[column]);
      if (!bits::any(strangers)) break;
    }
    rows = bits::without(rows, strangers);

    if (bits::count(rows) <= kFew) return rows;

    // The rows passed the loosest limit already, and that gap can use most of them.
    const RowSet& of_use = leaf_.observers[batch_.whole.loosest_column[slot]];
    RowSet unwanted = visit_.limit(slot) > 0 ? bits::without(rows, of_use) : rows;
    // Many gaps have the same limit, so their lenders are gathered and tested together.
    std::array<Lenders, kLimitsAtOnce> groups;
    auto end = groups.begin();
    const auto test_groups = [&]() KINFILL_INLINE_LAMBDA {
      for (const Lenders& group : std::span(groups.begin(), std::exchange(end, groups.begin()))) {
        if (bits::any(bits::common(unwanted, group.rows)))
          unwanted = bits::without(unwanted, within(ceiling_for(slot, group.limit), group.rows));
      }
    };
    for (const Gap& gap : batch_.gaps(slot)) {
      if (!bits::any(unwanted)) break;
      RowSet lenders = bits::common(unwanted, leaf_.observers[gap.column]);
      if (gap.limit.key == 0) lenders = bits::common(lenders, numbered_below(gap.limit.row));
      if (!bits::any(lenders)) continue;
      const auto group = std::ranges::find(groups.begin(), end, gap.limit.key, &Lenders::limit);
      if (group == end) *end++ = {gap.limit.key, {}};
      for (std::size_t w = 0; w < lenders.size(); ++w) group->rows[w] |= lenders[w];
      if (end == groups.end()) test_groups();
    }
    test_groups();
    return bits::without(rows, unwanted);
  }

  /// At a limit of zero, only these can win: by the tie.
  [[nodiscard]] HWY_INLINE RowSet numbered_below(RowNumber row) const {
    if (row <= visit_.node.first_row) return {};
    const auto end = std::ranges::partition_point(
        leaf_.members, [&](LocalRow member) { return visit_.shard.number_of(member) < row; });
    return first_rows(static_cast<std::size_t>(end - leaf_.members.begin()));
  }

  /// At least `wanted` of `rows`, those with the lowest sums, and seldom many more.
  [[nodiscard]] HWY_INLINE RowSet lowest(std::size_t wanted, Lane top, RowSet rows) const {
    for (Lane bottom = 0; bottom < top && bits::count(rows) > wanted + wanted / 2;) {
      const auto middle = static_cast<Lane>(bottom + (top - bottom) / 3);
      const RowSet below = within(middle, rows);
      if (bits::count(below) >= wanted) {
        rows = below;
        top = middle;
      } else {
        bottom = static_cast<Lane>(middle + 1);
      }
    }
    return rows;
  }

  /// Tests rows again, now with their true counts of shared columns, and queues those that pass.
  HWY_INLINE void enqueue(std::size_t slot, const RowSet& rows) {
    __builtin_prefetch(batch_.row(slot).data());
    __builtin_prefetch(batch_.gaps(slot).data());
    const auto observed = batch_.observed(slot);
    const Ceiling ceiling = filter_.ceiling(slot, visit_.limit(slot));
    const std::uint32_t least_shared = batch_.least_shared(slot);
    for (const std::size_t row : bits::Members(rows)) {
      std::uint32_t shared = 0;
      for (std::size_t w = 0; w < observed.size(); ++w) {
        shared += std::popcount(observed[w] & leaf_.columns_of(row, w, batch_.columns()));
      }
      waiting_[count_] = {static_cast<std::uint32_t>(slot), leaf_.members[row], shared, 0};
      const bool near = sums_[row] <= ceiling.at(shared);
      count_ += static_cast<std::size_t>(near) & static_cast<std::size_t>(shared >= least_shared);
    }
    if (count_ >= kEnoughWaiting) flush();
  }

  HWY_INLINE bool fails_second_look(const Candidate& candidate) const {
    const auto donor = (*visit_.fine)[candidate.row];
    const auto query =
        std::span(batch_.fine_codes).subspan(candidate.slot * donor.size(), donor.size());
    return fine_sum(query, donor) >
           visit_.fine->ceiling(visit_.limit(candidate.slot), candidate.shared);
  }

  HWY_NOINLINE void flush() {
    if (visit_.fine != nullptr) {
      std::size_t kept = 0;
      for (const Candidate& candidate : std::span(waiting_).first(count_)) {
        if (!fails_second_look(candidate)) waiting_[kept++] = candidate;
      }
      count_ = kept;
    }
    const auto waiting = std::span(waiting_).first(std::exchange(count_, 0));
    batch_.pairs_refined += waiting.size();
    // The keys have a loop of their own, free of branches that would stall their loads.
    const TableView donors = visit_.shard.cells;
    for (const Candidate& candidate : waiting) {
      constexpr std::size_t kCellsInLine = 8;
      const auto cells = donors[candidate.row];
      for (std::size_t j = 0; j < std::min(cells.size(), 8 * kCellsInLine); j += kCellsInLine) {
        __builtin_prefetch(&cells[j]);
      }
      __builtin_prefetch(&cells.back());
    }
    // The lists are fetched while the keys are worked out.
    for (std::uint32_t last = kMaxBatch; const Candidate& candidate : waiting) {
      if (std::exchange(last, candidate.slot) == candidate.slot) continue;
      constexpr std::size_t kMostLists = 4;
      const std::span<Gap> gaps = batch_.gaps(candidate.slot);
      for (const Gap& gap : gaps.first(std::min(gaps.size(), kMostLists)))
        batch_.queries().prefetch_end(gap);
    }
    for (Candidate& candidate : waiting) {
      candidate.key =
          metric_.key(batch_.row(candidate.slot), donors[candidate.row], candidate.shared);
    }
    for (auto run = waiting.begin(); run != waiting.end();) {
      const auto end = std::find_if(run, waiting.end(),
                                    [&](const Candidate& next) { return next.slot != run->slot; });
      offer(run->slot, {run, end});
      run = end;
    }
  }

  HWY_INLINE void offer(std::size_t slot, std::span<Candidate> candidates) {
    const std::span<Gap> gaps = batch_.gaps(slot);
    // With many lists to keep, it pays to offer the best first: the rest are then turned away.
    constexpr std::size_t kManyGaps = 48;
    if (gaps.size() >= kManyGaps) std::ranges::sort(candidates, {}, &Candidate::key);
    const double limit = visit_.limit(slot);
    bool taken = false;
    for (const Candidate& candidate : candidates) {
      if (candidate.key > limit) continue;
      const auto cells = visit_.shard.cells[candidate.row];
      const DonorKey donor{candidate.key, visit_.shard.number_of(candidate.row)};
      for (Range rest{0, gaps.size()}; !rest.empty();) {
        // Which gaps want it is found without branches, as that is too random to predict.
        const Range some = rest.take(bits::kPerWord);
        bits::Word wanting = 0;
        for (std::size_t i = some.end; i-- > some.begin;) {
          const double cell = cells[gaps[i].column];
          const double key = donor.key + 0 * cell;  // NaN if it has nothing to lend.
          wanting = 2 * wanting + (key <= gaps[i].limit.key ? 1 : 0);
        }
        for (; wanting != 0; wanting &= wanting - 1) {
          Gap& gap = gaps[some.begin + static_cast<std::size_t>(std::countr_zero(wanting))];
          taken |= batch_.queries().offer(
              gap, {donor, visit_.shard.lent_by(candidate.row, cells[gap.column])});
        }
      }
    }
    if (!taken) return;
    batch_.whole.settle(slot, gaps);
    if (&visit_.scope != &batch_.whole) visit_.scope.follow(slot, gaps, batch_.whole);
    bits::add(improved_.data(), slot);
  }

  const Visit& visit_;
  Batch& batch_;
  const Leaf& leaf_;
  const Metric& metric_;
  const Filter& filter_;
  const Lane* sums_ = nullptr;  ///< Of the query in hand.
  Slots improved_{};
  std::size_t count_ = 0;
  std::array<Candidate, kEnoughWaiting + kLeafRows> waiting_;
};

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
