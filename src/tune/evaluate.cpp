#include "tune/evaluate.hpp"

#include <algorithm>

#include "core/select.hpp"
#include "impute/fitted_imputer.hpp"
#include "tune/baselines.hpp"
#include "tune/tuner.hpp"

namespace kinfill::tune {
namespace {

/// Every rank has each sample whole, so they are kept small.
constexpr std::uint64_t kMostSampleBytes = 16 * kMiB;
constexpr std::uint64_t kMostTrials = 16'000;

std::size_t rows_that_fit(const Task& task, std::size_t wanted) {
  return std::min(wanted, fit_count(kMostSampleBytes, task.roles.size() * sizeof(double)));
}

/// As many as a few seconds allow, or for a long table, a small part of what imputing it takes.
std::size_t trial_count(const Task& task) {
  constexpr std::uint64_t kCellPairs = 24'000'000'000;
  const std::uint64_t affordable =
      std::max(fit_count(kCellPairs, task.train_rows * task.roles.size()), task.input_rows / 100);
  return rows_that_fit(task, std::clamp<std::uint64_t>(affordable, 1000, kMostTrials));
}

/// What one pass over the input gives. The map and `any_rows` are empty unless an overview is
/// wanted.
struct InputSample {
  GapMap map;
  Table any_rows;
  Table rows_with_gaps;
};

InputSample sample_input(const Collectives& comm, TableView slice, RowNumber first_row,
                         const Task& task) {
  const std::size_t count = rows_that_fit(task, 10'000);
  GapMap map(task.input_rows, slice.columns);
  RowSampler among_all(task.wants_overview ? count : 0, slice.columns, task.seed + 1);
  RowSampler among_gappy(count, slice.columns, task.seed + 2);
  const VisitBlock visit = [&](RowNumber first, TableView block) {
    task.tick();
    for (std::size_t i = 0; i < block.rows; ++i) {
      if (task.wants_overview) map.add(first + i, block[i]);
      among_all.offer(first + i, block[i]);
      if (count_gaps(block[i]) > 0) among_gappy.offer(first + i, block[i]);
    }
  };
  together(comm, [&] { task.read_input ? task.read_input(visit) : visit(first_row, slice); });
  map.merge_all(comm);
  return {map, std::move(among_all).draw(comm).cells, std::move(among_gappy).draw(comm).cells};
}

Trials draw_trials(const Collectives& comm, TableView slice, RowNumber first_row, const Task& task,
                   TableView patterns) {
  const std::size_t count = trial_count(task);
  RowSampler sampler(rows_that_fit(task, 4 * count), slice.columns, task.seed);
  for (std::size_t i = 0; i < slice.rows; ++i) sampler.offer(first_row + i, slice[i]);
  Sample pool = std::move(sampler).draw(comm);
  drop_copies(comm, slice, pool);
  return make_trials(pool, patterns, task.roles, count, task.seed);
}

TableOverview make_overview(DonorIndex& index, const Task& task, const Options& chosen,
                            InputSample input) {
  const Collectives& comm = index.comm();
  // Every rank has the rows, fills a share of them, and gets all of the result.
  const auto fill = [&](const FittedImputer& imputer, TableView rows) {
    const Range own = Range{0, rows.rows}.part(comm.rank(), comm.size());
    Table part = copy_of(rows.slice(own.begin, own.size()));
    imputer.fill(part.span(), [&](RowNumber /*done*/) { task.tick(); });
    Table filled(rows.rows, rows.columns);
    std::ranges::copy(comm.concatenate(part.view().cells()), filled.span().data);
    return filled;
  };
  Table mean_filled =
      fill({index, {.strategy = Strategy::mean}, task.roles}, input.any_rows.view());
  const FittedImputer imputer(index, chosen, task.roles);
  const auto before_and_after = [&](Table& rows) {
    Table after = fill(imputer, rows.view());
    return FilledSample{std::move(rows), std::move(after)};
  };
  return {input.map, before_and_after(input.any_rows), before_and_after(input.rows_with_gaps),
          std::move(mean_filled)};
}

}  // namespace

std::uint64_t bytes_for(RowNumber rows, std::size_t columns) {
  // The trials, a working copy of them, and the overview's five tables.
  constexpr std::uint64_t kSamples = 7;
  // Spreads, scores and statistics, as measured on a million columns.
  constexpr std::uint64_t kBytesPerColumn = 200;
  const std::uint64_t sample = std::min(rows, kMostTrials) * columns * sizeof(double);
  return kSamples * std::min(sample, kMostSampleBytes) + kBytesPerColumn * columns;
}

Evaluation evaluate(DonorIndex& index, const Task& task) {
  const Collectives& comm = index.comm();
  const TableView slice = index.shard().cells;  // Valid until the index is built.
  RowNumber first_row = slice.rows;
  comm.sum_below({&first_row, 1});

  InputSample input = sample_input(comm, slice, first_row, task);
  const Trials trials = draw_trials(comm, slice, first_row, task, input.rows_with_gaps.view());
  const Scorer scorer(comm, trials, task.roles, measure_spreads(slice, Scale::standard, comm).units,
                      task.gaps);
  Evaluation result;
  result.gaps = task.gaps;
  result.hidden_cells = trials.cells.size();
  result.held_out = scorer.held_out();
  result.was_tuned = task.free != TunedOptions{};
  result.has_separate_input = task.read_input != nullptr;

  std::vector<Options> baselines{{.strategy = Strategy::mean},
                                 {.strategy = Strategy::median},
                                 {.strategy = Strategy::most_frequent}};
  const std::size_t usual = baselines.size();
  const bool is_baseline = task.given.strategy != Strategy::neighbors;
  if (is_baseline) baselines.push_back(task.given);
  const Table plain = fill_by_baselines(comm, slice, first_row, task, scorer, baselines);
  for (std::size_t b = 0; b < usual; ++b)
    result.baselines.push_back(scorer.score(baselines[b], {plain.view()[b]}));

  Workbench bench(index, task, scorer, plain.view()[0]);
  tune(bench, scorer, task.given,
       trials.cells.size() < kFewestToChoose ? TunedOptions{} : task.free, result);
  if (is_baseline) result.chosen = scorer.score(task.given, {plain.view()[usual]});
  if (task.wants_overview)
    result.overview = make_overview(index, task, result.chosen.options, std::move(input));
  return result;
}

}  // namespace kinfill::tune
