#include "tune/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "method/chained_regressions.hpp"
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

Trials draw_trials(const Collectives& comm, TableView slice, const Task& task, TableView patterns) {
  const RowNumber first_row = first_unnumbered({slice}, comm);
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

/// Cells of an index that has not been built, hidden as the gaps of an overview lie.
struct HiddenCells {
  HiddenCells(const DonorIndex& index, const Task& task, const TableOverview& overview)
      : trials(draw_trials(index.comm(), index.shard().cells, task,
                           overview.rows_with_gaps.before.cells.view())),
        scorer(index.comm(), trials, task.roles,
               measure_spreads(index.shard().cells, Scale::standard, index.comm()).units,
               task.gaps) {}
  HiddenCells(const HiddenCells&) = delete;
  HiddenCells& operator=(const HiddenCells&) = delete;

  Trials trials;
  Scorer scorer;
};

/// The scores of the other classic methods, as far as they are quick to try.
std::vector<Score> score_classics(const DonorIndex& index, const Task& task, const Scorer& scorer) {
  constexpr std::size_t kMostChained = 100;
  std::vector<Options> methods{{.strategy = Strategy::random_sample},
                               {.strategy = Strategy::end_of_distribution}};
  if (task.roles.size() <= kMostChained && ChainedRegressions::objection(task.roles).empty() &&
      !ChainedRegressions::is_too_large(column_extremes(index.shard().cells, index.comm())))
    methods.insert(methods.begin(), {.strategy = Strategy::iterative});
  std::erase(methods, task.given);
  const Table fills = fill_by_baselines(index, task, scorer, methods);
  std::vector<Score> scores;
  for (std::size_t i = 0; i < methods.size(); ++i)
    scores.push_back(scorer.score(methods[i], {fills.view()[i]}));
  return scores;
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
  TableOverview overview(index, task);
  const HiddenCells hidden(index, task, overview);
  const Trials& trials = hidden.trials;
  const Scorer& scorer = hidden.scorer;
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
  const Table plain = fill_by_baselines(index, task, scorer, baselines);
  for (std::size_t b = 0; b < usual; ++b)
    result.baselines.push_back(scorer.score(baselines[b], {plain.view()[b]}));
  if (task.wants_overview) result.classics = score_classics(index, task, scorer);

  Workbench bench(index, task, scorer, plain.view()[0]);
  tune(bench, scorer, task.given,
       trials.cells.size() < kFewestToChoose ? TunedOptions{} : task.free, result);
  if (is_baseline) result.chosen = scorer.score(task.given, {plain.view()[usual]});
  if (task.wants_overview) {
    overview.fill_with(
        {index, result.chosen.options, task.roles, {.seed = task.seed, .tick = task.tick}}, comm,
        task);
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
  result.classics = score_classics(index, task, HiddenCells(index, task, overview).scorer);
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
