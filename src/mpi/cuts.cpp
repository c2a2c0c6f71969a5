#include "mpi/cuts.hpp"

#include <algorithm>
#include <numeric>

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "stats/shared_sample.hpp"

namespace kinfill::mpi {
namespace {

constexpr std::size_t kSampleRowsPerRank = 1024;
constexpr std::size_t kLeavesPerRank = 32;
constexpr std::size_t kMostSampleBytes = 16 * kMiB;
constexpr std::size_t kBytesDealtAtOnce = 16 * kMiB;

/// Byte spans over consecutive runs of `values`: run r starts at item `starts[r]` and has
/// `counts[r]` items of `width` values.
template <class Byte, class T>
std::vector<std::span<Byte>> runs(std::span<T> values, std::size_t width,
                                  std::span<const std::uint64_t> starts,
                                  std::span<const std::uint64_t> counts) {
  std::vector<std::span<Byte>> spans;
  for (std::size_t r = 0; r < counts.size(); ++r) {
    spans.push_back(std::as_writable_bytes(values.subspan(starts[r] * width, counts[r] * width)));
  }
  return spans;
}

std::vector<std::uint64_t> count_by_rank(std::span<const std::uint32_t> ranks, std::size_t size) {
  std::vector<std::uint64_t> counts(size);
  for (const std::uint32_t rank : ranks) ++counts[rank];
  return counts;
}

std::vector<std::uint64_t> starts_of(std::span<const std::uint64_t> counts) {
  std::vector<std::uint64_t> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

}  // namespace

Table share_sample(const Communicator& comm, TableView slice) {
  const std::size_t wanted = std::max(
      ColumnOrder::sample_size(slice.columns),
      comm.size() == 1
          ? 0
          : std::min(kSampleRowsPerRank * comm.size(), kMostSampleBytes / (8 * slice.columns + 1)));
  return SharedSample({slice}, wanted, {}, comm).gather(numbers_below(slice.columns));
}

Cuts::Cuts(TableView sample, const ColumnOrder& order, std::size_t ranks)
    : tree_(sample, numbers_below(ranks == 1 ? 0 : sample.rows), order,
            std::max<std::size_t>(8, sample.rows / ranks / kLeavesPerRank)),
      ranks_(ranks),
      stretches_(tree_.nodes().size()) {
  for (NodeId id = 0; id < stretches_.size(); ++id) {
    for (const Branch branch : {kLow, kLacking, kHigh}) {
      const NodeId child = tree_.nodes()[id].children[branch];
      if (child == kNoChild) continue;
      stretches_[child].line =
          std::min(kLines - 1, stretches_[id].line + (branch == kLacking ? 1 : 0));
    }
  }
}

Rank Cuts::rank_of(NodeId leaf, RowNumber row) const {
  const Stretch& stretch = stretches_[leaf];
  const std::uint64_t each = std::max<std::uint64_t>(1, divide_up(lengths_[stretch.line], ranks_));
  return std::min(ranks_ - 1, (stretch.rows.begin + row) / each);
}

Rank Cuts::holder_of(NodeId leaf, std::uint64_t salt) const {
  const RowNumber rows = stretches_[leaf].rows.size();
  return rank_of(leaf, rows == 0 ? 0 : (salt * 0x9E37'79B9'7F4A'7C15 >> 16) % rows);
}

Buffer<std::uint32_t> Cuts::destinations(const Communicator& comm, TableView slice) {
  std::vector<std::uint64_t> counts(tree_.nodes().size());
  Buffer<std::uint32_t> to = together(comm, [&] {
    Buffer<std::uint32_t> leaves(slice.rows);
    parallel_for(slice.rows, 64,
                 [&](std::size_t row) { leaves[row] = tree_.place_of(slice[row]); });
    for (const NodeId leaf : leaves.span()) ++counts[leaf];
    return leaves;
  });
  std::vector<std::uint64_t> next = counts;
  comm.sum_below(next);
  comm.sum_words(counts);
  for (NodeId id = 0; id < counts.size(); ++id) {
    RowNumber& length = lengths_[stretches_[id].line];
    stretches_[id].rows = {length, length + counts[id]};
    length += counts[id];
  }
  for (std::uint32_t& leaf_then_rank : to.span()) {
    leaf_then_rank = static_cast<std::uint32_t>(rank_of(leaf_then_rank, next[leaf_then_rank]++));
  }
  return to;
}

Shard Cuts::deal(const Communicator& comm, Table slice, RowNumber first_row) {
  if (comm.size() == 1) return {std::move(slice), {}};
  const TableView rows = slice.view();
  Buffer<std::uint32_t> to = destinations(comm, rows);

  // Each rank's rows go after those of lower ranks, so a shard is in the table's order.
  std::vector<std::uint64_t> filled = starts_of(comm.transpose(count_by_rank(to.span(), ranks_)));
  const std::size_t at_once = fit_count(kBytesDealtAtOnce, (rows.columns + 1) * sizeof(double));
  const auto make_room = [&](std::size_t count) {
    return Shard{{count, rows.columns}, Buffer<RowNumber>(count)};
  };
  Shard shard = together(comm, [&] { return make_room(filled.back()); });
  Shard parcel = together(comm, [&] { return make_room(at_once); });

  Range rest{0, rows.rows};
  for (std::uint64_t rounds = comm.max(divide_up(rows.rows, at_once)); rounds > 0; --rounds) {
    const Range part = rest.take(at_once);
    const auto counts = count_by_rank(to.span().subspan(part.begin, part.size()), ranks_);
    const auto starts = starts_of(counts);
    std::vector<std::uint64_t> next = starts;
    for (std::size_t row = part.begin; row < part.end; ++row) {
      std::ranges::copy(rows[row], parcel.cells.span()[next[to[row]]].begin());
      parcel.numbers[next[to[row]]++] = first_row + row;
    }
    slice.discard_front(part.end);
    to.discard_front(part.end);

    const auto arriving = comm.transpose(counts);
    comm.exchange(runs<const std::byte>(parcel.cells.span().cells(), rows.columns, starts, counts),
                  runs<std::byte>(shard.cells.span().cells(), rows.columns, filled, arriving));
    comm.exchange(runs<const std::byte>(parcel.numbers.span(), 1, starts, counts),
                  runs<std::byte>(shard.numbers.span(), 1, filled, arriving));
    for (Rank r = 0; r < ranks_; ++r) filled[r] += arriving[r];
  }
  return shard;
}

}  // namespace kinfill::mpi
