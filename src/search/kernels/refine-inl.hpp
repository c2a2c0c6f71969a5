// Offers a filter's survivors to the gaps that want them. Included once for each instruction set.
#if defined(KINFILL_SEARCH_REFINE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_REFINE_INL
#undef KINFILL_SEARCH_REFINE_INL
#else
#define KINFILL_SEARCH_REFINE_INL
#endif

#include "search/kernels/key_queue-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

/// Takes rows from a KeyQueue into the lists of a batch's gaps.
class GapLists {
 public:
  HWY_INLINE explicit GapLists(const Visit& visit) : visit_(visit), batch_(visit.batch) {}

  [[nodiscard]] HWY_INLINE double limit(const Candidate& candidate) const {
    return visit_.limit(candidate.slot);
  }

  HWY_INLINE void prefetch(std::size_t slot) const {
    constexpr std::size_t kMostLists = 4;
    const std::span<Gap> gaps = batch_.gaps(slot);
    for (const Gap& gap : gaps.first(std::min(gaps.size(), kMostLists)))
      batch_.queries().prefetch_end(gap);
  }

  HWY_INLINE void take(std::size_t slot, std::span<Candidate> candidates) {
    const std::span<Gap> gaps = batch_.gaps(slot);
    const bool taken = batch_.queries().has_long_lists()
                           ? append(gaps, candidates)
                           : insert(gaps, candidates, visit_.limit(slot));
    if (!taken) return;
    batch_.whole.settle(slot, gaps);
    if (&visit_.scope != &batch_.whole) visit_.scope.follow(slot, gaps, batch_.whole);
    bits::add(improved.data(), slot);
  }

  Slots improved{};  ///< The queries whose lists have changed.

 private:
  /// Most long lists want most candidates, so each is offered them all.
  HWY_INLINE bool append(std::span<Gap> gaps, std::span<const Candidate> candidates) {
    const ShardView shard = visit_.shard;
    Queries& queries = batch_.queries();
    bool taken = false;
    for (const Candidate& candidate : candidates) {
      const auto cells = shard.cells[candidate.row];
      const DonorKey donor{candidate.key, shard.number_of(candidate.row)};
      for (Gap& gap : gaps) {
        const double cell = cells[gap.column];
        taken |= queries.append(gap, {donor, shard.lent_by(candidate.row, cell)}, !is_gap(cell));
      }
    }
    return taken;
  }

  HWY_INLINE bool insert(std::span<Gap> gaps, std::span<Candidate> candidates, double limit) {
    // With many lists to keep, it pays to offer the best first: the rest are then turned away.
    constexpr std::size_t kManyGaps = 48;
    if (gaps.size() >= kManyGaps) std::ranges::sort(candidates, {}, &Candidate::key);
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
    return taken;
  }

  const Visit& visit_;
  Batch& batch_;
};

/// Settles the queries that a filter could not drop, given its sum for each row of the leaf.
template <class Filter>
class Refiner {
 public:
  HWY_INLINE Refiner(const Visit& visit, const Filter& filter)
      : visit_(visit),
        batch_(visit.batch),
        leaf_(visit.leaf),
        filter_(filter),
        lists_(visit),
        queue_(visit, lists_) {}

  HWY_INLINE void add(std::size_t slot, Lane ceiling, const Lane* sums, RowSet rows) {
    sums_ = sums;
    rows = within(sums_, ceiling, rows);
    if (visit_.node.first_group != visit_.node.last_group) rows = of_own_group(slot, rows);
    if (bits::count(rows) > kFew) return sift(slot, ceiling, rows);
    enqueue(slot, rows);
  }

  /// Returns the queries whose lists changed.
  HWY_INLINE Slots finish() {
    queue_.flush();
    return lists_.improved;
  }

 private:
  static constexpr std::size_t kFew = 6;
  static constexpr std::size_t kLimitsAtOnce = 8;

  struct Lenders {
    double limit;
    RowSet rows;
  };

  [[nodiscard]] RowSet of_own_group(std::size_t slot, const RowSet& rows) const {
    RowSet kept{};
    for (const std::size_t row : bits::Members(rows)) {
      const auto cells = visit_.shard.cells[leaf_.members[row]];
      bits::add(kept.data(), row, batch_.order().metric().group_of(cells) == batch_.group(slot));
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

      const RowSet likeliest = lowest(sums_, wanted, ceiling, pending);
      enqueue(slot, likeliest);
      queue_.flush();
      ceiling = ceiling_for(slot, visit_.limit(slot));
      pending = within(sums_, ceiling, bits::without(pending, likeliest));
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
          unwanted =
              bits::without(unwanted, within(sums_, ceiling_for(slot, group.limit), group.rows));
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

  HWY_INLINE void enqueue(std::size_t slot, const RowSet& rows) {
    __builtin_prefetch(batch_.gaps(slot).data());
    const Ceiling ceiling = filter_.ceiling(slot, visit_.limit(slot));
    queue_.push(slot, rows, sums_, [&](std::size_t /*row*/) { return ceiling; });
  }

  const Visit& visit_;
  Batch& batch_;
  const Leaf& leaf_;
  const Filter& filter_;
  const Lane* sums_ = nullptr;  ///< Of the query in hand.
  GapLists lists_;
  KeyQueue<GapLists> queue_;
};

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
