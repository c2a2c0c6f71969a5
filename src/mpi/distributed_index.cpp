#include "mpi/distributed_index.hpp"

#include "mpi/exchange.hpp"

namespace kinfill::mpi {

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

void DistributedIndex::build(const Metric& metric, std::size_t k, Lends lends) {
  router_.reset();
  index_.reset();
  if (!cuts_) {
    RowNumber first_row = shard().cells.rows;
    comm_.sum_below({&first_row, 1});
    sample_ = share_sample(comm_, shard().cells);
    cuts_.emplace(sample_.view(), ColumnOrder(sample_.view(), metric), comm_.size());
    shard_ = cuts_->deal(comm_, std::move(shard_.cells), first_row);
  }
  const ColumnOrder& order = order_.emplace(sample_.view(), metric);
  ShardView rows = shard();
  if (lends == Lends::addresses)
    rows.first_address = static_cast<double>(comm_.rank()) * kAddressesPerRank;
  together(comm_, [&] { index_ = backend_.index(rows, order, k); });
  router_.emplace(comm_, *cuts_, order, *index_, *backend_.kernels);
  k_ = k;
}

SearchStats DistributedIndex::search(const OnProgress& on_progress,
                                     const std::function<void(DonorSearch&)>& work) const {
  auto exchange = together(comm_, [&] {
    return Exchange(comm_, shard(), *index_, router_.value(), buffers_, k_, on_progress);
  });
  comm_.agree(exchange.run([&] { work(exchange); }));
  return exchange.stats();
}

}  // namespace kinfill::mpi
