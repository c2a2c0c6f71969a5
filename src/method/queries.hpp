#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "core/range.hpp"
#include "method/donor.hpp"

namespace kinfill {

/// A gap that wants donors.
struct Gap {
  /// What a donor must beat: the k-th best at some time, here or on the shards already searched.
  DonorKey limit;
  std::uint32_t column = 0;
  std::uint32_t held = 0;  ///< Donors in its list.
};

[[nodiscard]] inline double tightest_limit(std::span<const Gap> gaps) {
  double key = kInfinity;
  for (const Gap& gap : gaps) key = std::min(key, gap.limit.key);
  return key;
}

using QueryId = std::uint32_t;

/// Rows with gaps, and the best donors found so far for each gap.
///
/// Threads may work on different queries at once. The rows' cells belong to the caller.
class Queries {
 public:
  /// The set has room for as many gaps as fit in `capacity_bytes`, and always for one.
  Queries(std::size_t columns, std::size_t k, std::size_t capacity_bytes)
      : columns_(columns),
        k_(k),
        places_(places_for(k)),
        stride_(places_),
        gaps_(fit_count(capacity_bytes, bytes_per_gap(k))),
        donors_(gaps_.size() * stride_) {}

  /// While this lives, a set keeps lists of at most `k`. Those that it is offered donors for must
  /// be empty before and after.
  class Shortened {
   public:
    Shortened(Queries& queries, std::size_t k) : queries_(queries), usual_(queries.k_) {
      queries_.set_length(std::min(k, usual_));
    }
    Shortened(const Shortened&) = delete;
    Shortened& operator=(const Shortened&) = delete;
    ~Shortened() { queries_.set_length(usual_); }

   private:
    Queries& queries_;
    std::size_t usual_;
  };

  /// `limit`, or less if that is more than `most_gaps` can use.
  [[nodiscard]] static std::size_t bytes_within(std::size_t limit, std::uint64_t most_gaps,
                                                std::size_t k) {
    return most_gaps < limit / bytes_per_gap(k) ? most_gaps * bytes_per_gap(k) : limit;
  }
  [[nodiscard]] static constexpr std::size_t bytes_per_gap(std::size_t k) {
    constexpr std::size_t kForItsQuery = 40;  // Here and in a search plan.
    return sizeof(Gap) + places_for(k) * sizeof(Donor) + kForItsQuery;
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t k() const { return k_; }
  /// How many more gaps fit.
  [[nodiscard]] std::size_t room() const { return gaps_.size() - first_gap_.back(); }

  /// How many of those may belong to the next query.
  [[nodiscard]] std::size_t room_in_query() const { return std::min(room(), most_query_gaps_); }
  void limit_query_gaps(std::size_t most) { most_query_gaps_ = most; }

  void clear() {
    rows_.clear();
    first_gap_.resize(1);
  }
  /// Starts a query, for some or all of the row's gaps. They must fit. The caller sets the first
  /// `gap_count` through `gaps`, from any thread, and appends any others with `add_gap`.
  void add_query(const double* row, std::size_t gap_count = 0) {
    rows_.push_back(row);
    first_gap_.push_back(static_cast<std::uint32_t>(first_gap_.back() + gap_count));
  }
  void add_gap(std::uint32_t column, DonorKey limit = {}) {
    gaps_[first_gap_.back()++] = {limit, column, 0};
  }

  [[nodiscard]] std::span<const double> row(QueryId query) const {
    return {rows_[query], columns_};
  }
  [[nodiscard]] std::span<Gap> gaps() { return gaps_.span().first(first_gap_.back()); }
  [[nodiscard]] std::span<Gap> gaps(QueryId query) {
    return {gaps_.data() + first_gap_[query], gaps_.data() + first_gap_[query + 1]};
  }
  /// The k best donors of one of this set's gaps, or all there are, in no particular order.
  [[nodiscard]] std::span<Donor> donors(Gap& gap) {
    if (gap.held > k_) trim(gap);
    return {list_of(gap), gap.held};
  }
  /// Fetches the part of a list that the next offer will touch. GCC would drop a call that only
  /// prefetches.
  [[gnu::always_inline]] void prefetch_end(const Gap& gap) {
    const Donor* list = list_of(gap);
    __builtin_prefetch(list + std::min<std::size_t>(gap.held, places_ - 1));
    if (!has_long_lists()) __builtin_prefetch(list);
  }

  /// Keeps `donor` if it beats the gap's limit, and says whether that limit may have fallen. No row
  /// may be offered to a gap twice.
  [[gnu::always_inline]] bool offer(Gap& gap, const Donor& donor) {
    if (has_long_lists()) return append(gap, donor, true);
    if (!(donor < gap.limit)) return false;
    Donor* list = list_of(gap);
    std::size_t at = std::min<std::size_t>(gap.held, k_ - 1);
    for (; at > 0 && donor < list[at - 1]; --at) list[at] = list[at - 1];
    list[at] = donor;
    gap.held += gap.held < k_ ? 1 : 0;
    if (gap.held == k_) gap.limit = list[k_ - 1];
    return true;
  }

  [[nodiscard]] bool has_long_lists() const { return k_ > kLongestSorted; }
  /// The same for a long list, if the donor `lends`. It does not branch on whether it is kept.
  [[gnu::always_inline]] bool append(Gap& gap, const Donor& donor, bool lends) {
    const auto kept =
        static_cast<std::uint32_t>(lends) & static_cast<std::uint32_t>(donor < gap.limit);
    list_of(gap)[gap.held] = donor;
    gap.held += kept;
    if (const std::size_t reached = std::size_t{gap.held} * kept;
        reached != k_ && reached != places_)
      return false;
    trim(gap);
    return true;
  }

 private:
  /// A short list is kept in order. A long one takes donors as they come, into spare places, and is
  /// cut back to k when those run out. That beats a heap, whose every step misses the cache.
  static constexpr std::size_t kLongestSorted = 24;

  [[nodiscard]] static constexpr std::size_t places_for(std::size_t k) {
    return k <= kLongestSorted ? k : k + k / 2;
  }
  [[nodiscard]] Donor* list_of(const Gap& gap) {
    return &donors_[static_cast<std::size_t>(&gap - gaps_.data()) * stride_];
  }
  void set_length(std::size_t k) {
    k_ = k;
    places_ = places_for(k);
  }
  void trim(Gap& gap);

  std::size_t columns_;
  std::size_t k_;
  std::size_t places_;
  std::size_t stride_;  ///< From one list to the next.
  std::size_t most_query_gaps_ = std::numeric_limits<std::size_t>::max();
  std::vector<const double*> rows_;
  std::vector<std::uint32_t> first_gap_{0};
  Buffer<Gap> gaps_;
  Buffer<Donor> donors_;
};

}  // namespace kinfill
