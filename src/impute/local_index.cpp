#include "impute/local_index.hpp"

#include "core/select.hpp"

namespace kinfill {

class LocalIndex::Search final : public DonorSearch {
 public:
  Search(const LocalIndex& owner, const OnProgress& on_progress)
      : owner_(owner), on_progress_(on_progress) {}

  [[nodiscard]] Queries make_wave(std::uint64_t most_gaps) const override {
    return {owner_.train_.columns, owner_.k_,
            Queries::bytes_within(owner_.wave_bytes_, most_gaps, owner_.k_)};
  }

  void find_donors(Queries& wave, Range rows) override {
    stats.work +=
        owner_.index_->search_all(wave, [&](double fraction) { on_progress_(rows.at(fraction)); });
  }

  void report(RowNumber rows_done) override { on_progress_(rows_done); }

  SearchStats stats;

 private:
  const LocalIndex& owner_;
  const OnProgress& on_progress_;
};

void LocalIndex::build(const Metric& metric, std::size_t k) {
  const Table sample = sample_rows(train_, ColumnOrder::sample_size(train_.columns));
  index_.reset();  // So that two are never held at once.
  index_ = backend_.index(shard(), ColumnOrder(sample.view(), metric), k);
  k_ = k;
}

SearchStats LocalIndex::search(const OnProgress& on_progress,
                               const std::function<void(DonorSearch&)>& work) const {
  Search search(*this, on_progress);
  work(search);
  return search.stats;
}

}  // namespace kinfill
