#include "tune/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/collectives.hpp"
#include "host/signals.hpp"
#include "stats/means.hpp"
#include "stats/order_statistics.hpp"
#include "tune/tuner.hpp"

namespace kinfill::tune {
namespace {

/// Every rank has each sample whole, so they are kept small.
std::size_t rows_that_fit(const job::Shape& shape, std::size_t wanted) {
  return std::min(wanted, fit_count(16 * kMiB, shape.columns * sizeof(double)));
}

/// As many as a few seconds allow, or for a long table, a small part of what imputing it takes.
std::size_t trial_count(const job::Shape& shape) {
  constexpr std::uint64_t kCellPairs = 24'000'000'000;
  const std::uint64_t affordable =
      std::max(fit_count(kCellPairs, shape.train_rows * shape.columns), shape.rows / 100);
  return rows_that_fit(shape, std::clamp<std::uint64_t>(affordable, 1000, 16000));
}

/// Calls `visit(number, cells)` for this rank's share of the input.
template <class Visit>
void visit_input(const mpi::Communicator& comm, const job::Setup& setup,
                 const job::LoadedTables& loaded, const Visit& visit) {
  const auto visit_all = [&](RowNumber first, TableView block) {
    for (std::size_t i = 0; i < block.rows; ++i) visit(first + i, block[i]);
  };
  if (!setup.tables.has_separate_train())
    return visit_all(loaded.own_rows.begin, loaded.slice.view());
  setup.tables.input().read_blocks(Range{0, setup.shape.rows}.part(comm.rank(), comm.size()),
                                   [&](RowNumber first, TableView block) {
                                     host::obey_stop_request();
                                     visit_all(first, block);
                                   });
}

Trials draw_trials(const mpi::Communicator& comm, const job::Setup& setup,
                   const job::LoadedTables& loaded, TableView patterns, std::uint64_t seed) {
  const std::size_t count = trial_count(setup.shape);
  const TableView slice = loaded.slice.view();
  RowSampler sampler(rows_that_fit(setup.shape, 4 * count), slice.columns, seed);
  for (std::size_t i = 0; i < slice.rows; ++i) sampler.offer(loaded.own_rows.begin + i, slice[i]);
  Sample pool = std::move(sampler).draw(comm);
  drop_copies(comm, slice, pool);
  return make_trials(pool, patterns, setup.tables.features().roles, count, seed);
}

constexpr std::size_t kFewestToChoose = 40;

std::vector<std::string> cautions_about(const Evaluation& evaluation, const job::Setup& setup,
                                        bool was_chosen) {
  constexpr std::size_t kFewCells = 1000;
  std::vector<std::string> cautions;
  const std::uint64_t cells = evaluation.hidden_cells;
  if (cells < kFewCells) {
    cautions.push_back(fmt::format(
        "only {} cells could be hidden, {}", cells,
        cells < kFewestToChoose ? "too few to choose settings by or to judge them"
                                : "so the errors are rough; another --seed shows how rough"));
  }
  const Score& ours = evaluation.chosen;
  if (cells >= kFewCells && ours.standard_error > ours.error / 10) {
    cautions.emplace_back(
        "a few rows make up most of the error, so it is rough; if values span orders of magnitude, "
        "impute their logarithms");
  }
  if (ours.options.strategy == Strategy::neighbors && cells >= kFewestToChoose) {
    const Score& mean = evaluation.baselines.front();
    if (is_gap(ours.error) ? ours.share_right <= mean.share_right : ours.error >= 0.98 * mean.error)
      cautions.emplace_back("on these cells, neighbours do little or no better than --method mean");
    const double rival =
        std::min(evaluation.defaults.error, evaluation.donors_alone.value_or(ours).error);
    if (was_chosen && ours.error > rival + 0.001) {
      cautions.emplace_back(
          "these settings won on the cells that chose them, but simpler ones do better on the "
          "rest");
    }
  }
  if (setup.tables.has_separate_train()) {
    cautions.emplace_back(
        "the hidden cells are the training table's, so the errors hold only for rows like its own");
  }
  return cautions;
}

}  // namespace

Evaluation evaluate(const mpi::Communicator& comm, const job::Setup& setup, const job::Job& job,
                    job::Observer& observer) {
  const job::Shape& shape = setup.shape;
  const Options& options = job.options;
  job::LoadedTables loaded(comm, setup, job, observer);
  Evaluation result;
  for (std::size_t j = 0; j < shape.columns; ++j)
    result.gaps.push_back(loaded.profile.rows() - loaded.profile[j].observed);
  loaded.profile = Profile();

  constexpr std::size_t kSampleRows = 10'000;
  GapMap map(shape.rows, shape.columns);
  RowSampler among_all(job.report ? rows_that_fit(shape, kSampleRows) : 0, shape.columns,
                       job.seed + 1);
  RowSampler among_gappy(rows_that_fit(shape, kSampleRows), shape.columns, job.seed + 2);
  together(comm, [&] {
    visit_input(comm, setup, loaded, [&](RowNumber row, std::span<const double> cells) {
      if (job.report) map.add(row, cells);
      among_all.offer(row, cells);
      if (count_gaps(cells) > 0) among_gappy.offer(row, cells);
    });
  });
  Table gappy = std::move(among_gappy).draw(comm).cells;
  const Trials trials = draw_trials(comm, setup, loaded, gappy.view(), job.seed);
  const Scorer scorer(comm, trials, setup.tables.features().roles,
                      measure_spreads(loaded.slice.view(), Scale::standard, comm).units,
                      result.gaps);
  result.hidden_cells = trials.cells.size();
  result.held_out = scorer.held_out();

  Workbench bench(comm, setup, loaded);
  const auto score_plainly = [&](const Options& plain) {
    return scorer.score(plain, {bench.fill_hidden_plainly(scorer, plain)});
  };
  for (const Strategy strategy : {Strategy::mean, Strategy::median, Strategy::most_frequent}) {
    result.baselines.push_back(score_plainly({.strategy = strategy}));
  }
  const bool is_baseline = options.strategy != Strategy::neighbors;
  const Score baseline = is_baseline ? score_plainly(options) : Score{};
  tune(bench, scorer, options,
       trials.cells.size() < kFewestToChoose ? job::TunedOptions{} : job.free, result);
  if (is_baseline) result.chosen = baseline;
  result.cautions = cautions_about(result, setup, job.free != job::TunedOptions{});
  for (const std::string& caution : result.cautions) observer.warn(caution);
  if (!job.report) return result;

  map.merge_all(comm);
  Table any = std::move(among_all).draw(comm).cells;
  const auto sample = [&](Table& rows) {
    Table after = bench.fill(rows.view(), result.chosen.options);
    return FilledSample{std::move(rows), std::move(after)};
  };
  Table mean_filled = bench.fill(any.view(), {.strategy = Strategy::mean});
  result.overview = TableOverview{map, sample(any), sample(gappy), std::move(mean_filled)};
  return result;
}

}  // namespace kinfill::tune
