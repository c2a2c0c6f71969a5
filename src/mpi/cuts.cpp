#include "mpi/cuts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "mpi/work_estimate.hpp"
#include "stats/shared_sample.hpp"

namespace kinfill::mpi {
namespace {

constexpr std::size_t kSampleRowsPerRank = 512;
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

std::vector<std::uint64_t> count_each(std::span<const std::uint32_t> values, std::size_t size) {
  std::vector<std::uint64_t> counts(size);
  for (const std::uint32_t value : values) ++counts[value];
  return counts;
}

/// For each rank, the value of its shard.
std::vector<std::uint64_t> by_rank(const Layout& layout, std::span<const std::uint64_t> by_shard) {
  std::vector<std::uint64_t> values;
  for (std::size_t shard = 0; shard < layout.shards(); ++shard)
    values.resize(layout.holders(shard).end, by_shard[shard]);
  return values;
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

Cuts::Cuts(const Communicator& comm, TableView sample, const ColumnOrder& order,
           const Kernels& kernels)
    : tree_(sample, numbers_below(comm.size() == 1 ? 0 : sample.rows), order,
            std::clamp<std::size_t>(sample.rows / comm.size() / kLeavesPerRank, 8, kLeafRows)),
      visits_(count_visits(comm, tree_, sample, order, kernels)) {}

std::size_t Cuts::shard_with(NodeId leaf, std::uint64_t salt) const {
  const RowNumber rows = std::max<RowNumber>(1, starts_[leaf + 1] - starts_[leaf]);
  return layout().shard_at(starts_[leaf] + (salt * 0x9E37'79B9'7F4A'7C15 >> 16) % rows);
}

Buffer<std::uint32_t> Cuts::lay_out(const Communicator& comm, TableView slice,
                                    RowNumber most_rows) {
  Buffer<std::uint32_t> to = together(comm, [&] {
    Buffer<std::uint32_t> leaves(slice.rows);
    parallel_for(slice.rows, 64,
                 [&](std::size_t row) { leaves[row] = tree_.place_of(slice[row]); });
    return leaves;
  });
  std::vector<std::uint64_t> counts = count_each(to.span(), tree_.nodes().size());
  std::vector<std::uint64_t> next = counts;
  comm.sum_below(next);
  comm.sum_words(counts);
  starts_ = starts_of(counts);

  std::vector<Layout::Stretch> line;
  for (const std::uint64_t visits : std::exchange(visits_, {}))
    line.push_back({counts[line.size()], static_cast<double>(visits + 1)});
  layout_.emplace(line, comm.size(), most_rows);
  for (std::uint32_t& leaf_then_shard : to.span()) {
    const NodeId leaf = leaf_then_shard;
    leaf_then_shard = static_cast<std::uint32_t>(layout().shard_at(starts_[leaf] + next[leaf]++));
  }
  return to;
}

Shard Cuts::deal(const Communicator& comm, Table slice, RowNumber most_rows) {
  const TableView rows = slice.view();
  Buffer<std::uint32_t> to = lay_out(comm, comm.size() == 1 ? rows.slice(0, 0) : rows, most_rows);
  if (comm.size() == 1) return {std::move(slice), {}};
  RowNumber first_row = rows.rows;
  comm.sum_below({&first_row, 1});
  const std::size_t shards = layout().shards();

  // Each rank's rows go after those of lower ranks, so a shard is in the table's order.
  const std::vector<std::uint64_t> leaving = by_rank(layout(), count_each(to.span(), shards));
  std::vector<std::uint64_t> filled = starts_of(comm.transpose(leaving));
  const std::size_t row_bytes = rows.columns * sizeof(double) + sizeof(RowNumber);
  bytes_sent_ = (std::reduce(leaving.begin(), leaving.end()) - leaving[comm.rank()]) * row_bytes;
  const std::size_t at_once = fit_count(kBytesDealtAtOnce, row_bytes);
  const auto make_room = [&](std::size_t count) {
    return Shard{{count, rows.columns}, Buffer<RowNumber>(count)};
  };
  Shard shard = together(comm, [&] { return make_room(filled.back()); });
  Shard parcel = together(comm, [&] { return make_room(at_once); });

  Range rest{0, rows.rows};
  for (std::uint64_t rounds = comm.max(divide_up(rows.rows, at_once)); rounds > 0; --rounds) {
    const Range part = rest.take(at_once);
    const auto by_shard = count_each(to.span().subspan(part.begin, part.size()), shards);
    std::vector<std::uint64_t> next = starts_of(by_shard);
    const auto counts = by_rank(layout(), by_shard);
    const auto starts = by_rank(layout(), next);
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
    for (Rank r = 0; r < comm.size(); ++r) filled[r] += arriving[r];
  }
  return shard;
}

}  // namespace kinfill::mpi
