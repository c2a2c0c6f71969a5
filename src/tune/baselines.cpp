#include "tune/baselines.hpp"

#include <algorithm>
#include <compare>
#include <vector>

#include "core/groups.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "method/fallback.hpp"
#include "method/observed_values.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::tune {
namespace {

/// A column with one fold's hidden cells taken out. Many of these, side by side, make a table whose
/// statistics are all found at once.
struct FoldedColumn {
  std::uint32_t column;
  std::uint64_t fold;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that orderings are compared with.
  auto operator<=>(const FoldedColumn&) const = default;
};

}  // namespace

std::vector<double> predict_by_folds(const DonorIndex& index, const Task& task,
                                     const Scorer& scorer, const Options& options) {
  const Trials& trials = scorer.trials();
  const std::span<const Hidden> cells = scorer.own_cells();
  const std::uint64_t folds = fold_count(trials, task.train_rows, 5);
  Table rows = copy_of(trials.rows.view());
  for (std::uint64_t fold = 0; fold < folds; ++fold) {
    together(index.comm(), task.tick);
    const auto in_fold = [&](RowNumber row) { return fold_of(row, folds) == fold; };
    std::vector<RowNumber> left_out;
    std::ranges::copy_if(trials.origins, std::back_inserter(left_out), in_fold);
    std::ranges::sort(left_out);
    const SharedPredictor predictor =
        fit_predictor(options, index.shard(), task.roles, index.comm(), task.tick, left_out);
    if (cells.empty()) continue;
    const Range own{cells.front().trial, cells.back().trial + 1};
    parallel_for(own.size(), 16 * task.roles.size(), [&](std::size_t i) {
      if (in_fold(trials.origins[own.begin + i])) predictor->complete(rows.span()[own.begin + i]);
    });
  }
  std::vector<double> predicted;
  for (const Hidden& cell : cells) predicted.push_back(rows.view()[cell.trial][cell.column]);
  return predicted;
}

Table fill_by_baselines(const DonorIndex& index, const Task& task, const Scorer& scorer,
                        std::span<const Options> baselines) {
  const Collectives& comm = index.comm();
  const TableView slice = index.shard().cells;
  const RowNumber first_row = first_unnumbered({slice}, comm);
  const Trials& trials = scorer.trials();
  const std::uint64_t folds = fold_count(trials, task.train_rows, 20);
  const auto folded_for = [&](const Hidden& cell) {
    return FoldedColumn{cell.column, fold_of(trials.origins[cell.trial], folds)};
  };
  std::vector<FoldedColumn> all;
  std::ranges::transform(trials.cells, std::back_inserter(all), folded_for);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());

  const std::optional<std::uint32_t> groups = group_column(task.roles);
  const std::span<const Hidden> own = scorer.own_cells();
  Table fills(baselines.size(), own.size());
  const std::size_t at_once = columns_to_copy(slice, comm);
  for (Range rest{0, all.size()}; !rest.empty();) {
    const Range part = rest.take(at_once);
    const auto some = std::span(all).subspan(part.begin, part.size());
    const auto place_of = [&](const Hidden& cell) -> std::optional<std::size_t> {
      const auto found = std::ranges::lower_bound(some, folded_for(cell));
      if (found == some.end() || *found != folded_for(cell)) return {};
      return found - some.begin();
    };
    std::vector<std::uint32_t> columns;
    for (const FoldedColumn& each : some) columns.push_back(each.column);
    if (groups) columns.push_back(*groups);
    Roles roles;
    for (const std::uint32_t column : columns) roles.push_back(task.roles[column]);

    Table table = together(comm, [&] {
      task.tick();
      return Table(slice.rows, columns.size());
    });
    parallel_for(slice.rows, columns.size(), [&](std::size_t row) {
      for (std::size_t j = 0; j < columns.size(); ++j)
        table.span()[row][j] = slice[row][columns[j]];
    });
    for (const Hidden& cell : trials.cells) {
      const RowNumber row = trials.origins[cell.trial];
      if (row < first_row || row >= first_row + slice.rows) continue;
      if (const auto place = place_of(cell)) table.span()[row - first_row][*place] = kGap;
    }

    for (std::size_t b = 0; b < baselines.size(); ++b) {
      const Fallback fallback(table.view(), roles, baselines[b], comm);
      std::optional<ObservedValues> observed;
      if (baselines[b].strategy == Strategy::random_sample)
        observed.emplace(ShardView{table.view()}, roles, task.roles.size(), comm);
      for (std::size_t i = 0; i < own.size(); ++i) {
        const std::size_t group = Groups{groups}.of(trials.rows.view()[own[i].trial]);
        const auto place = place_of(own[i]);
        if (!place) continue;
        fills.span()[b][i] =
            observed
                ? observed->pick(ObservedValues::lot_for(task.seed, own[i].trial, own[i].column),
                                 *place, group)
                : fallback.at(group, *place);
      }
    }
  }

  for (std::size_t b = 0; b < baselines.size(); ++b) {
    if (baselines[b].strategy != Strategy::iterative) continue;
    std::ranges::transform(predict_by_folds(index, task, scorer, baselines[b]), fills.view()[b],
                           fills.span()[b].begin(), [](double predicted, double typical) {
                             return is_gap(predicted) ? typical : predicted;
                           });
  }
  return fills;
}

}  // namespace kinfill::tune
