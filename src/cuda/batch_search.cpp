#include "cuda/batch_search.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/parallel.hpp"
#include "cuda/kernels/kernels.hpp"

namespace kinfill::cuda {
namespace {

constexpr std::array kZero{0U};
constexpr std::array kOne{1U};

}  // namespace

std::size_t BatchSearch::start(Queries& queries, std::span<const QueryId> ids,
                               const std::function<void()>& poll) {
  queries_ = &queries;
  ids_ = ids.first(admit(ids));
  wanted_.assign(ids_.size() * bits::words_for(queries.columns()), 0);
  const auto row_at = [&](std::size_t slot) {
    describe(slot);  // Now, while the row is in the cache.
    return queries.row(ids_[slot]);
  };
  QueryBatch batch{.rows = rows_.load(ids_.size(), queries.columns(), row_at, uploader_, stream_),
                   .k = static_cast<std::uint32_t>(queries.k())};
  set_windows();
  const std::size_t pooled = states_.back().pool_first + states_.back().pool_capacity;
  batch.wanted = device_wanted_.assign(wanted_, stream_);
  batch.states = device_states_.assign(states_, stream_);
  batch.windows = device_windows_.assign(windows_, stream_);
  batch.pools = pools_.reserve(pooled);
  device_winners_.reserve(pooled);
  winner_count_.assign(kZero, stream_);
  batch.cancelled = cancelled_.assign(kZero, stream_);

  queue_rounds(batch, poll);
  collect(batch, device_winners_.data(), winner_count_.data(), stream_);
  return ids_.size();
}

/// Gives pools to as many queries as fit in half the memory, and always to one.
std::size_t BatchSearch::admit(std::span<const QueryId> ids) {
  const std::size_t columns = queries_->columns();
  const std::size_t query_bytes = RowStore::bytes_per_row(columns) + sizeof(QueryState) +
                                  bits::words_for(columns) * sizeof(bits::Word);
  states_.clear();
  std::size_t pooled = 0;
  for (const QueryId id : ids) {
    // Each gap may have k winners of its own, and a warp adds its candidates before it trims.
    const std::size_t capacity =
        std::min(queries_->gaps(id).size() * queries_->k(), shard_.donors().rows.count) + kWarp;
    const std::size_t bytes = (states_.size() + 1) * query_bytes +
                              (pooled + capacity) * (sizeof(Candidate) + sizeof(DonorKey));
    if (bytes > memory_bytes_ / 2 && !states_.empty()) break;
    QueryState& state = states_.emplace_back();
    state.pool_first = pooled;
    state.pool_capacity = static_cast<std::uint32_t>(capacity);
    pooled += capacity;
  }
  if (states_.size() < ids.size() && states_.size() > kTileQueries) {
    states_.resize(states_.size() / kTileQueries * kTileQueries);
  }
  return states_.size();
}

/// Notes what a query wants from these donors.
void BatchSearch::describe(std::size_t slot) {
  const auto row = queries_->row(ids_[slot]);
  const Metric& metric = shard_.metric();
  const Donors& donors = shard_.donors();
  QueryState& state = states_[slot];
  state.group = metric.group_of(row);
  const Range places = overlap(shard_.order().places_of(state.group), donors.places);
  if (places.empty()) return;
  const auto ends = shard_.order().column_ends().subspan(state.group * row.size());
  for (const Gap& gap : queries_->gaps(ids_[slot])) {
    if (ends[gap.column] <= places.begin) continue;
    bits::add(&wanted_[slot * bits::words_for(row.size())], gap.column);
    state.ceiling = std::max(state.ceiling, gap.limit.key);
    state.donors = {donors.position_of(places.begin), donors.position_of(places.end)};
  }
  state.limit = {state.ceiling};
  const std::size_t observed = row.size() - count_gaps(row);
  state.least_shared = static_cast<std::uint32_t>(metric.least_shared(observed));
  if (observed < state.least_shared) state.donors = {};
}

void BatchSearch::set_windows() {
  windows_.assign(divide_up(states_.size(), kTileQueries), {});
  pairs_ = 0;
  for (std::size_t slot = 0; slot < states_.size(); ++slot) {
    const Range group = states_[slot].donors;
    if (group.empty()) continue;
    pairs_ += group.size();
    Range& window = windows_[slot / kTileQueries];
    window = window.empty()
                 ? group
                 : Range{std::min(window.begin, group.begin), std::max(window.end, group.end)};
  }
}

void BatchSearch::queue_rounds(QueryBatch batch, const std::function<void()>& poll) {
  constexpr std::uint64_t kFirstRound = 16;
  // These two keep the queue short, so that a search can be given up promptly.
  constexpr std::uint64_t kMostCellPairs = std::uint64_t{1} << 38;
  constexpr std::size_t kMostQueuedRounds = 64;

  const std::size_t count = batch.rows.count;
  const std::uint64_t donors = std::ranges::max(windows_, {}, &Range::size).size();
  const std::uint64_t longest =
      round_up(std::min({fit_count(memory_bytes_ / 2, count * sizeof(Survivors)) * 32,
                         fit_count(kMostCellPairs, count * batch.rows.columns), donors}),
               kTileDonors);
  batch.survivor_capacity = survivor_capacity_for(longest);
  batch.survivors = survivors_.reserve(count * batch.survivor_capacity);

  std::size_t queued = 0;
  for (Range rest{0, donors}; !rest.empty();) {
    const Range round = rest.take(std::clamp(rest.begin, kFirstRound, longest));
    code_queries(batch, shard_.donors().coding, stream_);
    filter(batch, shard_.donors(), round, stream_);
    refine(batch, shard_.donors(), round, stream_);
    if (++queued % kMostQueuedRounds == 0) stream_.wait(poll);
  }
}

Work BatchSearch::finish(const std::function<void()>& poll) {
  if (ids_.empty()) return {};
  stream_.wait(poll);
  device_states_.read(states_, stream_);
  Work work{.examined = pairs_};
  std::size_t winners = 0;
  for (const QueryState& state : states_) {
    work.refined += state.keys_computed;
    winners += state.pool_size;
  }
  winners_.resize(winners);
  device_winners_.read(winners_, stream_);
  parallel_for(ids_.size(), queries_->columns() * queries_->k(),
               [&](std::size_t slot) { offer_winners(slot); });
  ids_ = {};
  return work;
}

void BatchSearch::offer_winners(std::size_t slot) {
  const ShardView shard = shard_.host();
  const auto winners =
      std::span(winners_).subspan(states_[slot].first_winner, states_[slot].pool_size);
  for (Gap& gap : queries_->gaps(ids_[slot])) {
    for (const DonorKey& winner : winners) {
      const auto row = static_cast<LocalRow>(winner.row);
      const DonorKey key{winner.key, shard.number_of(row)};
      if (!(key < gap.limit)) break;  // Nor can the rest, which are in order.
      const double value = shard.cells[row][gap.column];
      if (!is_gap(value)) queries_->offer(gap, {key, shard.lent_by(row, value)});
    }
  }
}

void BatchSearch::abandon() {
  if (std::exchange(ids_, {}).empty()) return;
  // On a stream of its own, this overtakes the rounds that are queued.
  cancelled_.assign(kOne, control_);
  control_.synchronize();
  stream_.synchronize();
}

}  // namespace kinfill::cuda
