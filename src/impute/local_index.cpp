#include "impute/local_index.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "core/select.hpp"

namespace kinfill {
namespace {

/// GCC's OpenMP would wait for ever, in a child, for threads that only its parent has. So they are
/// sent home before each fork, and start again when they are next needed.
void survive_forks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

}  // namespace

LocalIndex LocalIndex::for_library(TableView train) {
  survive_forks();
  const std::size_t for_denser_batches = std::min(train.cells().size_bytes() / 2, 32 * kMiB);
  return LocalIndex(train, {}, kUsualWaveBytes + for_denser_batches);
}

class LocalIndex::Search final : public DonorSearch {
 public:
  Search(const LocalIndex& owner, const OnProgress& on_progress, const OwnRows& own_rows)
      : owner_(owner),
        on_progress_(on_progress),
        own_rows_(own_rows.prepare(*owner.index_, owner.wave_bytes_, kAlone, on_progress)) {
    stats.work = own_rows_.work;
  }

  [[nodiscard]] Queries make_wave(std::uint64_t most_gaps) const override {
    return {owner_.train_.columns, owner_.k_,
            Queries::bytes_within(owner_.wave_bytes_ - own_rows_.bytes, most_gaps, owner_.k_)};
  }

  void find_donors(Queries& wave, Range rows) override {
    const ShardIndex& index = own_rows_.index ? *own_rows_.index : *owner_.index_;
    stats.work += index.search_all(wave, [&](double fraction) { on_progress_(rows.at(fraction)); });
  }

  void fetch_rows(std::span<const Address> addresses, std::span<const double*> rows) override {
    parallel_for(rows.size(), 1, [&](std::size_t i) {
      if (!is_gap(addresses[i]))
        rows[i] = owner_.train_[static_cast<std::size_t>(addresses[i])].data();
    });
  }

  void report(RowNumber rows_done) override { on_progress_(rows_done); }

  SearchStats stats;

 private:
  const LocalIndex& owner_;
  const OnProgress& on_progress_;
  ShardIndex::Prepared own_rows_;
};

void LocalIndex::recode(std::size_t columns, const Recode& recode) {
  Table rows(train_.rows, columns);
  recode(train_, rows.span());
  recoded_ = std::move(rows);
  train_ = recoded_.view();
}

void LocalIndex::build(const Metric& metric, std::size_t k, Lends lends) {
  const Table sample = sample_rows(train_, ColumnOrder::sample_size(train_.columns));
  index_.reset();  // So that two are never held at once.
  ShardView rows = shard();
  if (lends == Lends::addresses) rows.first_address = 0;
  index_ = backend_.index(rows, order_.emplace(sample.view(), metric), k);
  k_ = k;
}

SearchStats LocalIndex::search(const OnProgress& on_progress, const OwnRows& own_rows,
                               const std::function<void(DonorSearch&)>& work) const {
  Search search(*this, on_progress, own_rows);
  work(search);
  return search.stats;
}

}  // namespace kinfill
