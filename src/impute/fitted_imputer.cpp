#include "impute/fitted_imputer.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/select.hpp"
#include "impute/check.hpp"
#include "method/option_table.hpp"

namespace kinfill {
namespace {

/// The search of a baseline, which has no use for donors.
class NoSearch final : public DonorSearch {
 public:
  NoSearch(const DonorIndex& index, const OnProgress& on_progress)
      : index_(index), on_progress_(on_progress) {}

  [[nodiscard]] Queries make_wave(std::uint64_t most_gaps) const override {
    return {index_.shard().cells.columns, 1, Queries::bytes_within(4 * kMiB, most_gaps, 1)};
  }
  void find_donors(Queries& /*wave*/, Range rows) override { report(rows.end); }
  void fetch_rows(std::span<const Address> /*addresses*/,
                  std::span<const double*> /*rows*/) override {
    throw std::logic_error("a baseline has no donors");
  }
  /// The ranks do not speak to each other here, so this one stands for all.
  void report(RowNumber rows_done) override { on_progress_(rows_done * index_.comm().size()); }

 private:
  const DonorIndex& index_;
  const OnProgress& on_progress_;
};

/// Judges by a few rows.
bool seem_equal(TableView a, TableView b) {
  if (a.rows != b.rows || a.columns != b.columns) return false;
  const std::size_t sampled = std::min<std::size_t>(a.rows, 16);
  for (std::size_t i = 0; i < sampled; ++i) {
    const std::size_t row = sample_place(i, sampled, a.rows);
    if (!std::ranges::equal(std::as_bytes(a[row]), std::as_bytes(b[row]))) return false;
  }
  return true;
}

Method fit(const DonorIndex& index, const Options& options, Roles roles,
           const FitRequest& request) {
  together(index.comm(), [&] { check_options(options, roles); });
  const bool is_same_order = std::ranges::is_sorted(request.train_places);
  return {index.shard(),
          options,
          std::move(roles),
          index.comm(),
          is_same_order ? request.saved.predictor : nullptr,
          request.tick};
}

/// It learns in the training table's order of columns, so that the input's has no effect.
Learned fit_learned(DonorIndex& index, const Method& method, const FitRequest& request) {
  std::vector<std::uint32_t> places = numbers_below(method.roles.size());
  if (!std::ranges::is_sorted(request.train_places)) {
    std::ranges::sort(places, {}, [&](std::uint32_t j) { return request.train_places[j]; });
    index.recode(places.size(), [&](TableView rows, TableSpan ordered) {
      parallel_for(rows.rows, rows.columns, [&](std::size_t row) {
        for (std::size_t j = 0; j < rows.columns; ++j) ordered[row][j] = rows[row][places[j]];
      });
    });
  }
  Roles roles;
  for (const std::uint32_t place : places) roles.push_back(method.roles[place]);
  const auto model = std::make_shared<learn::Model>(
      request.saved.learned
          ? *request.saved.learned
          : learn_model(index, roles, method.options, request.seed, request.tick, request.judge));
  if (request.saved.learned) index_for(*model, index, request.tick);
  return {model, learn::SearchSpace(*model), learn::kernels_for(index.isa()), std::move(places)};
}

}  // namespace

Filler::Filler(const Method& method, const Learned* learned, std::uint64_t seed,
               DonorSearch& search, std::uint64_t most_gaps)
    : method_(method), seed_(seed), search_(search) {
  if (learned != nullptr) {
    learned_.emplace(method, *learned, search, most_gaps);
  } else {
    wave_ = search.make_wave(most_gaps);
  }
}

Tally Filler::fill(TableSpan block, const GapMask& gaps, const FillRequest& request) {
  attend();
  const RowNumber first = std::exchange(rows_done_, rows_done_ + block.rows);
  if (learned_)
    return learned_->fill(block, gaps, {first, rows_done_}, request.audit, request.forecasts);
  if (method_.observed) return fill_at_random(block, gaps, method_, seed_, request.number_of);
  const auto find_donors = [&](Queries& wave, Range rows) {
    search_.find_donors(wave, {first + rows.begin, first + rows.end});
  };
  return fill_block(block, gaps, method_, wave_.value(), find_donors, request.audit);
}

FittedImputer::FittedImputer(DonorIndex& index, const Options& options, Roles roles,
                             const FitRequest& request)
    : index_(index), method_(fit(index, options, std::move(roles), request)), seed_(request.seed) {
  const RowNumber rows = index.comm().sum(RowNumber{index.shard().cells.rows});
  const std::size_t k = together(index.comm(), [&] { return list_length(options, rows); });
  if (options.strategy == Strategy::neighbors) index.build(method_.metric, k, Lends::cells);
  if (options.strategy == Strategy::learned) learned_ = fit_learned(index, method_, request);
}

SearchStats FittedImputer::fill_blocks(const OnProgress& on_progress,
                                       const std::function<void(Filler&)>& work,
                                       const Expected& expected) const {
  RowNumber most_done = 0;  // Work on all own rows at once runs ahead of the count of filled ones.
  const OnProgress notify = [&](RowNumber done) {
    most_done = std::max(most_done, done);
    if (on_progress) on_progress(most_done);
  };
  const auto with = [&](DonorSearch& search) {
    Filler filler(method_, learned(), seed_, search, expected.most_gaps);
    work(filler);
  };
  if (!is_baseline(method_.options.strategy))
    return index_.search(notify, learned_ ? OwnRows() : expected.own_rows, with);
  NoSearch none(index_, notify);
  together(index_.comm(), [&] { with(none); });
  return {};
}

FittedImputer::Result FittedImputer::fill(TableSpan table, const OnProgress& on_progress,
                                          const Audit& audit) const {
  return fill(table, nullptr, on_progress, audit);
}

FittedImputer::Result FittedImputer::fill(TableSpan table, const GapMask& gaps,
                                          const OnProgress& on_progress) const {
  return fill(table, &gaps, on_progress, {});
}

FittedImputer::Result FittedImputer::fill(TableSpan table, const GapMask* gaps,
                                          const OnProgress& on_progress, const Audit& audit) const {
  // What a block needs for each row stays small beside the rows, and its batches are still dense.
  constexpr std::size_t kMostBlockRows = 1 << 20;
  const RowNumber first = first_unnumbered({table}, index_.comm());
  Tally tally;
  const auto work = [&](Filler& filler) {
    for (Range rest{0, table.rows}; !rest.empty();) {
      const Range block = rest.take(kMostBlockRows);
      const TableSpan cells = table.slice(block.begin, block.size());
      tally += filler.fill(cells, gaps != nullptr ? GapMask(*gaps, block) : GapMask(cells),
                           {[&](std::size_t row) { return first + block.begin + row; },
                            for_rows_from(block.begin, audit)});
    }
  };
  Expected expected;
  // A few rows should not pay to map the memory that many would use.
  if (table.cells().size() < kMiB) expected.most_gaps = count_gaps(table.cells());
  if (seem_equal(table, index_.shard().cells))
    expected.own_rows.count = table.rows * index_.comm().size();
  const SearchStats stats = fill_blocks(on_progress, work, expected);
  return {tally, stats};
}

}  // namespace kinfill
