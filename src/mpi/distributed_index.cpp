#include "mpi/distributed_index.hpp"

#include "mpi/exchange.hpp"

namespace kinfill::mpi {

ShardView DistributedIndex::shard() const {
  const ShardView whole = shard_.view();
  if (whole.numbers.empty()) return whole;
  const Range holders = cuts_.value().layout().holders(shard_number());
  const Range own = Range{0, whole.cells.rows}.part(comm_.rank() - holders.begin, holders.size());
  return {whole.cells.slice(own.begin, own.size()), whole.numbers.subspan(own.begin, own.size())};
}

void DistributedIndex::recode(std::size_t columns, const Recode& recode) {
  together(comm_, [&] {
    // A few at a time, so that the old rows' memory goes as the new ones' comes.
    const TableView rows = shard_.cells.view();
    Table recoded(rows.rows, columns);
    for (Range rest{0, rows.rows}; !rest.empty();) {
      const Range some = rest.take(fit_count(16 * kMiB, columns * sizeof(double)));
      recode(rows.slice(some.begin, some.size()), recoded.span().slice(some.begin, some.size()));
      shard_.cells.discard_front(some.end);
    }
    shard_.cells = std::move(recoded);
  });
}

void DistributedIndex::deal(const Metric& metric) {
  // A rank sizes its queries by its own room for serving, so all must have the same.
  buffers_.serving_bytes = comm_.min(buffers_.serving_bytes);
  const RowNumber rows = comm_.sum(RowNumber{shard_.cells.view().rows});
  const RowNumber most_rows = comm_.min(
      std::min({Layout::best_shard_rows(rows, queries_.value_or(rows), comm_.size()),
                divide_up(rows, comm_.size()) + buffers_.spare_rows, RowNumber{kMaxLocalRows}}));
  {
    const Table sample = share_sample(comm_, shard_.cells.view());
    sample_ = sample_rows(sample.view(), ColumnOrder::sample_size(sample.view().columns));
    cuts_.emplace(comm_, sample.view(), ColumnOrder(sample_.view(), metric), *backend_.kernels);
  }
  shard_ = cuts_->deal(comm_, std::move(shard_.cells), most_rows);
  // Among fewer, the home shard's limits are nearly as good.
  constexpr std::size_t kLeastShardsForSparseRows = 16;
  if (cuts_->layout().shards() >= kLeastShardsForSparseRows)
    sparse_rows_ = SparseRows(comm_, shard().cells);
}

void DistributedIndex::build(const Metric& metric, std::size_t k, Lends lends) {
  router_.reset();
  index_.reset();
  if (!cuts_) deal(metric);
  const ColumnOrder& order = order_.emplace(sample_.view(), metric);
  ShardView rows = shard_.view();
  if (lends == Lends::addresses)
    rows.first_address = static_cast<double>(shard_number()) * kAddressesPerShard;
  together(comm_, [&] {
    index_ = backend_.index(rows, order, k);
    sparse_rows_.build(order, k, *backend_.kernels);
  });
  router_.emplace(comm_, cuts_.value(), order, *index_, *backend_.kernels);
  k_ = k;
}

SearchStats DistributedIndex::search(const OnProgress& on_progress, const OwnRows& own_rows,
                                     const std::function<void(DonorSearch&)>& work) const {
  ShardIndex::Prepared prepared;
  if (comm_.min(own_rows.count) > 0) {
    const Subgroup holders(comm_, shard_number());
    // A failure reaches all of a shard's holders at once, so none is left waiting for another.
    prepared = together(comm_, [&] {
      return own_rows.prepare(*index_, buffers_.wave_bytes, holders.comm(), on_progress);
    });
  }
  SearchBuffers buffers = buffers_;
  buffers.wave_bytes -= prepared.bytes;
  auto exchange = together(comm_, [&] {
    return Exchange(comm_, shard_.view(), prepared.index ? *prepared.index : *index_, sparse_rows_,
                    router_.value(), buffers, k_, on_progress);
  });
  comm_.agree(exchange.run([&] { work(exchange); }));
  SearchStats stats = exchange.stats();
  stats.work += prepared.work;
  stats.bytes_sent += prepared.bytes_sent + cuts_.value().bytes_sent();
  return stats;
}

}  // namespace kinfill::mpi
