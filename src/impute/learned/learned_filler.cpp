#include "impute/learned/learned_filler.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>

#include "impute/distinct_rows.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kFewestDonors = 8;

}  // namespace

learn::ExpectedError Learned::expected_error(std::span<const std::uint64_t> gaps,
                                             std::span<const learn::ColumnError> errors) const {
  std::vector<std::uint64_t> ordered;
  for (const std::uint32_t place : places) ordered.push_back(gaps[place]);
  return {model->encoding, errors, ordered};
}

LearnedFiller::LearnedFiller(const Method& method, const Learned& learned, DonorSearch& search,
                             std::uint64_t most_gaps)
    : method_(method),
      learned_(learned),
      model_(*learned.model),
      pools_(learned.space, search, most_gaps),
      predictors_(thread_count(), {model_, learned.kernels}) {}

/// Some rows on their way to being filled.
class LearnedFiller::PendingRows {
 public:
  PendingRows(LearnedFiller& filler, TableSpan block, const GapMask& gaps,
              std::span<const LocalRow> rows, Queries* lenders,
              std::span<learn::RowForecast> forecasts)
      : filler_(filler),
        model_(filler.model_),
        places_(filler.learned_.places),
        block_(block),
        gaps_(gaps),
        rows_(rows),
        lenders_(lenders),
        forecasts_(forecasts),
        ordered_(rows.size(), block.columns),
        with_donors_(rows.size()) {}

  /// `copies` says how many rows each stands for.
  Tally fill(std::span<const LocalRow> copies, Range progress) {
    std::vector<PoolRequest> requests(rows_.size());
    parallel_for(rows_.size(), 4 * block_.columns, [&](std::size_t i) {
      const std::span<double> row = ordered_.span()[i];
      for (std::size_t j = 0; j < row.size(); ++j) row[j] = block_[rows_[i]][places_[j]];
      requests[i] = {row.data(), pools_for(i)};
    });
    filler_.pools_.run(requests, progress, std::bind_front(&PendingRows::fill_row, this));
    search_again({progress.end, progress.end});

    Tally tally;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::size_t wanted = bits::count(gaps_[rows_[i]]);
      const std::size_t left =
          wanted + count_gaps(block_[rows_[i]]) - count_gaps(ordered_.view()[i]);
      tally.left_missing += copies[i] * left;
      tally.from_donors += std::uint64_t{copies[i]} * with_donors_[i];
      tally.from_mean += copies[i] * (wanted - left - with_donors_[i]);
    }
    return tally;
  }

 private:
  using Donors = std::vector<learn::Forecast::Option>;
  /// A gap whose pool had too few donors, as when a whole site lacks a column.
  struct Remote {
    LocalRow row;
    std::uint32_t column;
    learn::Prediction::Scores of_mixtures;
  };

  [[nodiscard]] bool is_wanted(std::size_t i, std::size_t column) const {
    return bits::test(gaps_[rows_[i]].data(), places_[column]);
  }

  /// A bit for each pool that a row needs. It needs none if it has nothing to be compared by.
  [[nodiscard]] std::uint32_t pools_for(std::size_t i) const {
    std::uint32_t pools = 0;
    bool has_evidence = false;
    for (std::size_t j = 0; j < block_.columns; ++j) {
      if (!model_.encoding[j].varies()) continue;
      has_evidence |= !is_gap(ordered_.view()[i][j]);
      if (is_wanted(i, j)) pools |= 1U << model_.pools.pool_of[j];
    }
    return has_evidence ? pools : 0;
  }

  void fill_row(std::size_t i, std::span<const learn::Candidates> pools) {
    const std::span<const double> row = ordered_.view()[i];
    const Method& method = filler_.method_;
    // With only its group to go by, a row gets that group's means.
    const bool by_group = pools.empty() && method.metric.group_column();
    std::vector<std::uint32_t> columns;
    for (std::uint32_t j = 0; j < row.size(); ++j) {
      if (!is_wanted(i, j) || model_.encoding[j].is_empty) continue;
      if (model_.encoding[j].varies()) columns.push_back(j);
      if (!model_.encoding[j].varies() || by_group)
        put(i, j, method.fallback.at(method.metric.group_of(block_[rows_[i]]), places_[j]));
    }
    if (by_group && forecasts_.empty()) return;

    // If a pool is not full, there are no other rows to be had.
    const bool has_more =
        !model_.encoding.is_wide() && std::ranges::any_of(pools, [](const auto& pool) {
          return pool.donors.size() == learn::kMostPooled;
        });
    RowPredictor& predictor = filler_.predictors_[thread_number()];
    std::vector<bool> is_remote(columns.size(), has_more);
    std::vector<Donors> donors(forecasts_.empty() ? 0 : columns.size());
    predictor.global.take(row, true);
    predictor.predict(row, columns, pools, {}, [&](std::size_t c) {
      is_remote[c] = has_more && predictor.local.donor_count() < kFewestDonors;
      if (!is_remote[c]) note_donors(i, columns[c], predictor.local);
      if (!donors.empty()) donors[c] = options_for(columns[c], predictor.local);
    });
    if (!donors.empty()) forecasts_[rows_[i]].gaps.reserve(donors.size());
    for (std::size_t c = 0; c < donors.size(); ++c) {
      learn::Prediction& prediction = predictor.predictions[c];
      if (by_group && is_number(model_.encoding[columns[c]].role)) {
        prediction.entries[0].values.fill(block_[rows_[i]][places_[columns[c]]]);
        prediction.replace_mixture();
      }
      forecasts_[rows_[i]].gaps.push_back(
          model_.forecast(columns[c], prediction, std::move(donors[c])));
    }
    for (std::size_t c = 0; c < columns.size() && !by_group; ++c) {
      if (is_remote[c]) {
        const std::scoped_lock lock(adding_);
        remote_.push_back(
            {static_cast<LocalRow>(i), columns[c], predictor.predictions[c].of_mixtures});
      } else {
        put(i, columns[c], predictor.predictions[c]);
      }
    }
  }

  /// Looks for each remote gap's donors by only the columns that matter most for it.
  void search_again(Range progress) {
    for (Range rest{0, remote_.size()}; !rest.empty();) {
      const Range some = rest.take(filler_.pools_.most_requests());
      const auto gaps = std::span(remote_).subspan(some.begin, some.size());
      std::vector<PoolRequest> requests;
      for (const Remote& gap : gaps)
        requests.push_back(
            {ordered_.view()[gap.row].data(), 1U << model_.pools.pool_of[gap.column], gap.column});
      filler_.pools_.run(requests, progress,
                         [&](std::size_t g, auto pools) { fill_remote(gaps[g], pools); });
    }
  }

  void fill_remote(const Remote& gap, std::span<const learn::Candidates> pools) {
    const std::span<const double> row = ordered_.view()[gap.row];
    RowPredictor& predictor = filler_.predictors_[thread_number()];
    Donors donors;
    predictor.global.take(row, false);
    predictor.predict(row, {&gap.column, 1}, pools, {}, [&](std::size_t /*first*/) {
      note_donors(gap.row, gap.column, predictor.local);
      if (!forecasts_.empty()) donors = options_for(gap.column, predictor.local);
    });
    // The mixtures' components around this row have never seen the column.
    learn::Prediction& prediction = predictor.predictions[0];
    prediction.replace_mixture();
    put(gap.row, gap.column, prediction);
    if (forecasts_.empty()) return;
    prediction.of_mixtures = gap.of_mixtures;
    *forecasts_[rows_[gap.row]].find(gap.column) =
        model_.forecast(gap.column, prediction, std::move(donors));
  }

  /// None if the mixtures alone give the column's draws.
  [[nodiscard]] Donors options_for(std::uint32_t column, const learn::LocalPredictor& local) const {
    const learn::Margin& margin = model_.encoding[column];
    return model_.mixtures.empty() || !is_number(margin.role) || margin.warp.has_heaps()
               ? local.options_of(column)
               : Donors();
  }

  void note_donors(std::size_t i, std::uint32_t column, const learn::LocalPredictor& local) {
    std::atomic_ref(with_donors_[i]).fetch_add(1, std::memory_order_relaxed);
    if (lenders_ == nullptr) return;
    Gap& gap = *std::ranges::lower_bound(lenders_->gaps(static_cast<QueryId>(i)), places_[column],
                                         {}, &Gap::column);
    for (const Donor& donor : local.donors_of(column)) lenders_->offer(gap, donor);
  }

  void put(std::size_t i, std::uint32_t column, const learn::Prediction& prediction) {
    put(i, column,
        learn::blended(prediction, model_.blends[column][prediction.has_twins],
                       model_.encoding[column]));
  }
  void put(std::size_t i, std::uint32_t column, double fill) {
    block_[rows_[i]][places_[column]] =
        learn::finished(fill, model_.encoding[column], filler_.method_.options);
  }

  LearnedFiller& filler_;
  const learn::Model& model_;
  std::span<const std::uint32_t> places_;
  TableSpan block_;
  const GapMask& gaps_;
  std::span<const LocalRow> rows_;
  Queries* lenders_;                         ///< Null unless the donors are to be shown.
  std::span<learn::RowForecast> forecasts_;  ///< By row of the block, if they are wanted.
  Table ordered_;  ///< The rows as they came, in the model's order of columns.
  std::vector<std::uint32_t> with_donors_;  ///< How many gaps of each.
  std::mutex adding_;
  std::vector<Remote> remote_;
};

Tally LearnedFiller::fill(TableSpan block, const GapMask& gaps, Range progress, const Audit& audit,
                          std::span<learn::RowForecast> forecasts) {
  constexpr std::size_t kAuditedCells = 1 << 14;
  const DistinctRows distinct(block, gaps, audit != nullptr || !forecasts.empty());
  const std::size_t at_once =
      audit ? fit_count(kAuditedCells, block.columns) : pools_.most_requests();
  Tally tally;
  const std::size_t parts = divide_up(distinct.rows.size(), at_once);
  for (std::size_t part = 0; part < parts; ++part) {
    const Range some = Range{0, distinct.rows.size()}.part(part, parts);
    const auto rows = std::span(distinct.rows).subspan(some.begin, some.size());
    std::optional<Queries> lenders;
    if (audit) {
      lenders.emplace(block.columns, learn::kDonors,
                      rows.size() * block.columns * Queries::bytes_per_gap(learn::kDonors));
      for (const LocalRow row : rows) {
        lenders->add_query(block[row].data());
        for (const std::size_t j : bits::Members(gaps[row]))
          lenders->add_gap(static_cast<std::uint32_t>(j));
      }
    }
    tally += PendingRows(*this, block, gaps, rows, lenders ? &*lenders : nullptr, forecasts)
                 .fill(std::span(distinct.copies).subspan(some.begin), progress.part(part, parts));
    if (lenders) audit(*lenders, rows);
  }
  distinct.copy_fills(block);
  return tally;
}

}  // namespace kinfill
