#include "tune/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "tune/baselines.hpp"
#include "tune/tuner.hpp"

namespace kinfill::tune {
namespace {

/// As many as a few seconds allow, or for a long table, a small part of what imputing it takes.
std::size_t trial_count(const Task& task) {
  constexpr std::uint64_t kCellPairs = 24'000'000'000;
  const std::uint64_t affordable =
      std::max(fit_count(kCellPairs, task.train_rows * task.roles.size()), task.input_rows / 100);
  return task.rows_that_fit(std::clamp<std::uint64_t>(affordable, 1000, kMostTrials));
}

Trials draw_trials(const Collectives& comm, TableView slice, RowNumber first_row, const Task& task,
                   TableView patterns) {
  const std::size_t count = trial_count(task);
  RowSampler sampler(task.rows_that_fit(4 * count), slice.columns, task.seed);
  for (std::size_t i = 0; i < slice.rows; ++i) sampler.offer(first_row + i, slice[i]);
  Sample pool = std::move(sampler).draw(comm);
  drop_copies(comm, slice, pool);
  Trials trials = make_trials(pool, patterns, task.roles, count, task.seed);
  std::erase_if(trials.cells, [&](const Hidden& cell) {
    return std::ranges::binary_search(task.prefilled, cell.column);
  });
  add_runs(comm, slice, task, trials);
  return trials;
}

}  // namespace

std::uint64_t bytes_for(RowNumber rows, std::size_t columns) {
  // The trials, a working copy of them, and the overview's five tables.
  constexpr std::uint64_t kSamples = 7;
  // Spreads, scores and statistics, as measured on a million columns.
  constexpr std::uint64_t kBytesPerColumn = 200;
  const std::uint64_t sample = std::min(rows, kMostTrials) * columns * sizeof(double);
  return kSamples * std::min(sample, Task::kMostSampleBytes) + kBytesPerColumn * columns;
}

Evaluation evaluate(DonorIndex& index, const Task& task) {
  const Collectives& comm = index.comm();
  const TableView slice = index.shard().cells;  // Valid until the index is built.
  RowNumber first_row = slice.rows;
  comm.sum_below({&first_row, 1});

  TableOverview overview(index, task);
  const Trials trials =
      draw_trials(comm, slice, first_row, task, overview.rows_with_gaps.before.cells.view());
  const Scorer scorer(comm, trials, task.roles, measure_spreads(slice, Scale::standard, comm).units,
                      task.gaps);
  Evaluation result;
  result.gaps = task.gaps;
  result.hidden_cells = trials.cells.size();
  result.held_out = scorer.held_out();
  result.was_tuned = task.free != TunedOptions{};
  result.has_separate_input = task.has_separate_input;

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
  if (task.wants_overview) {
    overview.fill_with({index, result.chosen.options, task.roles}, comm, task);
    result.overview = std::move(overview);
  }
  return result;
}

Evaluation evaluate_learned(DonorIndex& index, const Task& task,
                            const std::function<const FittedImputer&()>& fit) {
  Evaluation result;
  result.gaps = task.gaps;
  result.has_separate_input = task.has_separate_input;
  TableOverview& overview = result.overview.emplace(index, task);
  const FittedImputer& imputer = fit();
  overview.fill_with(imputer, index.comm(), task);

  const Learned& learned = *imputer.learned();
  const learn::ExpectedError expected = learned.expected_error(task.gaps);
  const std::size_t columns = task.roles.size();
  Score& ours = result.chosen = {task.given, expected.error, kGap, expected.share_right,
                                 std::vector(columns, kGap)};
  Score& mean = result.baselines.emplace_back(Score{{.strategy = Strategy::mean},
                                                    expected.error_of_mean,
                                                    kGap,
                                                    expected.share_right_of_mode,
                                                    ours.by_column});
  result.held_out.resize(columns);
  for (std::size_t j = 0; j < columns; ++j) {
    const learn::ColumnError& error = learned.model->errors[j];
    const std::size_t place = learned.places[j];
    if (error.cells == 0) continue;
    const auto figure = [&](double loss) {
      return is_number(task.roles[place]) ? std::sqrt(loss) : 1 - loss;
    };
    result.hidden_cells += result.held_out[place] = error.cells;
    ours.by_column[place] = figure(error.of_fills);
    mean.by_column[place] = figure(error.of_mean);
  }
  result.learned = findings_of(learned);
  return result;
}

}  // namespace kinfill::tune
