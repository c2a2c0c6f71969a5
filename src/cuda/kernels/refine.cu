// Gives survivors their exact keys, and keeps each query's pool: the donors that are among the k
// best so far for at least one of its gaps. A warp works on one query, and a lane on one donor.

#include <cub/thread/thread_search.cuh>
#include <cub/warp/warp_scan.cuh>

#include "cuda/kernels/kernels.hpp"
#include "cuda/kernels/launch.cuh"

namespace kinfill::cuda {
namespace {

__device__ unsigned lane() { return threadIdx.x % kWarp; }
__device__ unsigned lanes_where(bool condition) { return __ballot_sync(kAllLanes, condition); }
__device__ unsigned count_below(unsigned lanes) { return __popc(lanes & ((1U << lane()) - 1)); }
template <class T>
__device__ T from_lane(T value, unsigned source) {
  return __shfl_sync(kAllLanes, value, static_cast<int>(source));
}

/// The bits of a Survivors entry whose positions are in `range`.
__device__ unsigned bits_within(Position first, Range range) {
  const Range own = overlap({first, std::uint64_t{first} + Survivors::kSpan}, range);
  return own.empty() ? 0 : static_cast<unsigned>(bits::lowest(own.size()) << (own.begin - first));
}

/// A row's cells, loaded two at a time. Each lane reads another row, so loads are what a key costs.
class Cells {
 public:
  __device__ Cells(const DeviceRows& rows, std::size_t row)
      : pairs_(reinterpret_cast<const double2*>(rows.cells + row * rows.stride())),
        size_(rows.columns) {}

  __device__ std::size_t size() const { return size_; }
  __device__ double operator[](std::size_t j) const {
    const double2 pair = pairs_[j / 2];
    return j % 2 == 0 ? pair.x : pair.y;
  }

 private:
  const double2* pairs_;
  std::size_t size_;
};

/// One query's round. All lanes of a warp make the same calls, and hold the same members.
class Refiner {
 public:
  __device__ Refiner(const QueryBatch& batch, const Donors& donors, std::size_t query, Range round)
      : batch_(batch),
        donors_(donors),
        query_(query),
        round_(donors_in_round(batch.windows[query / kTileQueries], round)),
        state_(batch.states[query]),
        pool_(batch.pools + state_.pool_first),
        wanted_(batch.wanted + query * batch.rows.words()) {}

  __device__ void run() {
    if (state_.survivor_count == 0) return;
    if (lanes_where(*batch_.cancelled != 0) != 0) state_.donors = {};
    const Range allowed = overlap(round_, state_.donors);
    const Survivors* survivors = batch_.survivors + query_ * batch_.survivor_capacity;
    for (unsigned base = 0; base < state_.survivor_count; base += kWarp) {
      Survivors own{};
      if (base + lane() < state_.survivor_count) own = survivors[base + lane()];
      own.bits &= bits_within(own.first, allowed);
      share_out(own);
    }
    trim(round_.end);
    state_.survivor_count = 0;
    if (lane() == 0) batch_.states[query_] = state_;
  }

 private:
  /// Each lane brings up to 32 donors. They are considered with one in each lane.
  __device__ void share_out(Survivors own) {
    using Scan = cub::WarpScan<unsigned>;
    __shared__ Scan::TempStorage scratch[kBlockThreads / kWarp];
    unsigned before = 0;
    unsigned total = 0;
    Scan(scratch[threadIdx.x / kWarp]).ExclusiveSum(__popc(own.bits), before, total);
    for (unsigned base = 0; base < total; base += kWarp) {
      const unsigned nth = base + lane();
      unsigned owner = 0;
      for (unsigned step = kWarp / 2; step > 0; step /= 2) {
        if (from_lane(before, owner + step) <= nth) owner += step;
      }
      const unsigned bit = __fns(from_lane(own.bits, owner), 0, nth - from_lane(before, owner) + 1);
      consider(from_lane(own.first, owner) + bit, nth < total);
    }
  }

  __device__ void consider(Position position, bool present) {
    const std::size_t shared = present ? shared_columns(position) : 0;
    const bool may_lend = shared >= state_.least_shared;
    DonorKey key;
    if (may_lend) {
      key = {donors_.formula(Cells(batch_.rows, query_), Cells(donors_.rows, position), shared),
             donors_.shard_rows[position]};
    }
    state_.keys_computed += __popc(lanes_where(may_lend));
    if (state_.pool_size + kWarp > state_.pool_capacity) trim(round_.begin);
    merge({key, position}, may_lend && key < state_.limit);
  }

  __device__ const bits::Word* observed_by(Position position) const {
    return donors_.rows.observed + position * donors_.rows.words();
  }

  /// How many columns a donor shares with the query; none if it can fill no gap.
  __device__ std::size_t shared_columns(Position position) const {
    const bits::Word* own = batch_.rows.observed + query_ * batch_.rows.words();
    const bits::Word* other = observed_by(position);
    std::size_t shared = 0;
    bits::Word lent = 0;
    for (std::size_t w = 0; w < batch_.rows.words(); ++w) {
      shared += __popcll(own[w] & other[w]);
      lent |= wanted_[w] & other[w];
    }
    return lent != 0 ? shared : 0;
  }

  /// Merges the candidates of the lanes that bring one into the pool.
  __device__ void merge(const Candidate& own, bool brings) {
    const unsigned bringers = lanes_where(brings);
    if (bringers == 0) return;
    const auto count_bringers = [&](const auto& holds_for_lane) {
      unsigned count = 0;
      for (unsigned rest = bringers; rest != 0; rest &= rest - 1)
        count += holds_for_lane(__ffs(rest) - 1);
      return count;
    };
    const unsigned size = state_.pool_size;
    const unsigned better_old = brings ? cub::LowerBound(pool_, size, own) : size;
    const unsigned better_new = count_bringers([&](unsigned source) {
      return DonorKey{from_lane(own.key, source), from_lane(own.row, source)} < own;
    });

    // The old ones move back, a warp's worth at a time, from the last.
    const unsigned first = __reduce_min_sync(kAllLanes, better_old);
    for (unsigned moved = 0; moved < size - first; moved += kWarp) {
      const bool moves = moved + lane() < size - first;
      const unsigned i = size - 1 - moved - lane();
      const Candidate old = moves ? pool_[i] : own;
      const unsigned shift =
          count_bringers([&](unsigned source) { return from_lane(better_old, source) <= i; });
      __syncwarp();
      if (moves) pool_[i + shift] = old;
    }
    __syncwarp();
    if (brings) pool_[better_old + better_new] = own;
    state_.pool_size += __popc(bringers);
    __syncwarp();
  }

  /// Marks the k best that observe a column. Returns the place of the last, or the pool's size if
  /// there are too few.
  __device__ unsigned mark_winners(std::size_t column) {
    unsigned needed = batch_.k;
    for (unsigned base = 0; base < state_.pool_size; base += kWarp) {
      const unsigned i = base + lane();
      const bool lends = i < state_.pool_size && bits::test(observed_by(pool_[i].position), column);
      const unsigned lenders = lanes_where(lends);
      const bool wins = lends && count_below(lenders) < needed;
      if (wins && !pool_[i].wins) pool_[i].wins = true;
      if (__popc(lenders) >= needed) return base + kWarp - 1 - __clz(lanes_where(wins));
      needed -= __popc(lenders);
    }
    return state_.pool_size;
  }

  /// Drops the candidates that win no gap, and sets the limit for the donors from `next` on.
  ///
  /// A gap that none of those can fill does not count, so a rare column's loose limit ends with the
  /// rows that observe it, which come first.
  __device__ void trim(std::uint64_t next) {
    const LocalRow* ends = donors_.column_ends + state_.group * batch_.rows.columns;
    bool any_open = false;
    unsigned loosest = 0;
    for (std::size_t w = 0; w < batch_.rows.words(); ++w) {
      for (bits::Word rest = wanted_[w]; rest != 0; rest &= rest - 1) {
        const std::size_t column = w * bits::kPerWord + __ffsll(static_cast<long long>(rest)) - 1;
        const unsigned last = mark_winners(column);
        if (donors_.position_of(ends[column]) <= next) continue;
        any_open = true;
        loosest = max(loosest, last);
      }
    }
    state_.limit = loosest < state_.pool_size ? DonorKey(pool_[loosest]) : DonorKey{state_.ceiling};
    if (!any_open || state_.donors.end <= next) state_.donors = {};

    unsigned kept = 0;
    for (unsigned base = 0; base < state_.pool_size; base += kWarp) {
      Candidate own = base + lane() < state_.pool_size ? pool_[base + lane()] : Candidate{};
      const bool wins = own.wins;
      const unsigned winners = lanes_where(wins);
      own.wins = false;
      __syncwarp();
      if (wins) pool_[kept + count_below(winners)] = own;
      kept += __popc(winners);
    }
    state_.pool_size = kept;
    __syncwarp();
  }

  const QueryBatch& batch_;
  const Donors& donors_;
  std::size_t query_;
  Range round_;
  QueryState state_;
  Candidate* pool_;
  const bits::Word* wanted_;
};

__global__ __launch_bounds__(kBlockThreads) void refine_kernel(QueryBatch batch, Donors donors,
                                                               Range round) {
  const std::size_t query = thread_index() / kWarp;
  if (query < batch.rows.count) Refiner(batch, donors, query, round).run();
}

__global__ void collect_kernel(QueryBatch batch, DonorKey* winners, std::uint32_t* count) {
  if (thread_index() >= batch.rows.count) return;
  QueryState& state = batch.states[thread_index()];
  const std::uint32_t first = state.first_winner = atomicAdd(count, state.pool_size);
  for (std::uint32_t i = 0; i < state.pool_size; ++i) {
    winners[first + i] = batch.pools[state.pool_first + i];
  }
}

}  // namespace

void refine(const QueryBatch& batch, const Donors& donors, Range round, const Stream& stream) {
  launch(refine_kernel, batch.rows.count * kWarp, stream, batch, donors, round);
}

void collect(const QueryBatch& batch, DonorKey* winners, std::uint32_t* count,
             const Stream& stream) {
  launch(collect_kernel, batch.rows.count, stream, batch, winners, count);
}

}  // namespace kinfill::cuda
