#include "series/fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/select.hpp"
#include "core/share_out.hpp"
#include "core/strips.hpp"
#include "learn/validation.hpp"
#include "stats/order_statistics.hpp"
#include "stats/robust_spread.hpp"

namespace kinfill::series {
namespace {

/// Each use of chance has a stream for each column, apart from the learned method's.
Random chance_for(std::uint64_t seed, std::uint64_t use, std::uint64_t column) {
  return {seed, (use + 1) << 32 | column};
}

std::size_t place_among_gaps(const Anomalies::Reader& reader, std::size_t j) {
  return static_cast<std::size_t>(std::ranges::find(reader.gaps(), j) - reader.gaps().begin());
}

}  // namespace

Fit::Fit(const Collectives& comm, const TimedRows& rows, Model& model,
         std::span<const std::uint32_t> places, std::uint64_t seed,
         const std::function<void()>& tick)
    : comm_(comm),
      seed_(seed),
      sample_(comm, rows, places, group_column(model.roles)),
      gaps_(sample_.cells()),
      model_(model) {
  model_.step = sample_.step();
  const Extremes extremes = column_extremes(rows.cells.view(), comm);
  for (const std::uint32_t place : places) {
    model_.extremes.lowest.push_back(extremes.lowest[place]);
    model_.extremes.highest.push_back(extremes.highest[place]);
  }
  std::vector<Strip::Axis> axes(places.size());
  parallel_for(places.size(), sample_.cells().rows, [&](std::size_t j) {
    const RobustSpread spread(observed_cells(sample_.cells(), j));
    axes[j] = {j, spread.centre, spread.unit, extremes.lowest[places[j]],
               extremes.highest[places[j]]};
  });
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t j = 0; j < places.size(); ++j) {
    if (model_.roles[j] == Role::group || axes[j].unit == 0) continue;
    varying_.push_back(j);
    if (is_number(model_.roles[j])) numbers.push_back(j);
  }
  const std::vector strips = cut_into_strips(numbers, Strip::kWidest);
  model_.strips = share_out<Strip>(comm, strips.size(), [&](std::size_t s) {
    std::vector<Strip::Axis> own;
    for (const std::uint32_t j : strips[s]) own.push_back(axes[j]);
    return Strip(sample_, std::move(own));
  });
  for (const Strip& strip : model_.strips) fit_strip(strip, tick);
}

void Fit::fit_strip(const Strip& strip, const std::function<void()>& tick) {
  constexpr std::size_t kTrialsPerRow = 4;
  constexpr std::size_t kMostTrials = 24'000;
  constexpr std::size_t kTrialsInAll = 300'000;
  constexpr double kLargestMiss = 8;
  const Anomalies anomalies(strip, sample_.timeline(), sample_.step());
  std::vector<std::uint32_t> columns;
  for (const Strip::Axis& axis : strip.axes)
    columns.push_back(static_cast<std::uint32_t>(axis.column));
  const std::vector products = share_out<ColumnProducts>(comm_, columns.size(), [&](std::size_t j) {
    if (thread_number() == 0) tick();
    const Trials trials(sample_, gaps_, columns, columns[j]);
    const std::span<const LocalRow> rows = trials.rows_observing();
    const std::size_t count =
        std::min({kTrialsPerRow * rows.size(), kMostTrials, kTrialsInAll / varying_.size() + 500});
    Random random = chance_for(seed_, 0, columns[j]);
    Anomalies::Reader reader(anomalies);
    ColumnProducts sums;
    sums.rows = rows.size();
    for (std::size_t number = 0; number < count; ++number) {
      const LocalRow row = rows[number * rows.size() / count];
      const learn::Trial trial =
          number % 3 == 0 ? trials.like_real(row, random) : trials.of_any_kind(row, random);
      if (trial.scored.empty()) continue;
      reader.take(row, trial.hidden);
      const Terms terms = reader.terms(place_among_gaps(reader, j), trial.run);
      const double miss =
          (sample_.cells()[row][columns[j]] - terms.line) / terms.unit - terms.values.back();
      sums.by_fold[sample_.fold_of(row)][terms.kind].add(
          terms.values, std::clamp(miss, -kLargestMiss, kLargestMiss));
    }
    return sums;
  });
  FittedWeights fitted = fit_weights(products);
  model_.weights.push_back(std::move(fitted.of_all));
  blind_weights_.push_back(std::move(fitted.without_fold));
}

std::vector<Fit::HiddenRun> Fit::draw_runs(const learn::BlindModel& learned) const {
  std::vector<bool> is_unseen(sample_.cells().rows);
  for (std::size_t row = 0; row < is_unseen.size(); ++row)
    is_unseen[row] = !learned.has_seen(sample_.number_of(row));
  std::vector<std::vector<HiddenRun>> by_column(varying_.size());
  const Range own = Range{0, varying_.size()}.part(comm_.rank(), comm_.size());
  parallel_for(own.size(), is_unseen.size(), [&](std::size_t i) {
    const std::uint32_t column = varying_[own.begin + i];
    const Trials trials(sample_, gaps_, varying_, column);
    std::vector<LocalRow> rows;
    std::ranges::copy_if(trials.rows_observing(), std::back_inserter(rows),
                         [&](LocalRow row) { return is_unseen[row]; });
    Random random = chance_for(seed_, 1, column);
    const std::size_t count = std::min(2 * rows.size(), learned.cells_per_column);
    for (std::size_t number = 0; number < count; ++number) {
      const LocalRow row = rows[number * rows.size() / count];
      const bool is_like_real = number % 2 == 0;
      learn::Trial trial =
          is_like_real ? trials.like_real(row, random) : trials.of_any_kind(row, random);
      if (!trial.scored.empty()) by_column[i].push_back({std::move(trial), is_like_real});
    }
  });
  std::vector<HiddenRun> runs;
  for (auto& some : by_column) std::ranges::move(some, std::back_inserter(runs));
  return runs;
}

std::vector<Outcome> Fit::try_runs(std::span<const HiddenRun> runs,
                                   const learn::BlindModel& learned) const {
  const Timeline& timeline = sample_.timeline();
  std::vector<Outcome> outcomes;
  for (const auto& [trial, is_like_real] : runs) {
    outcomes.push_back({.column = trial.scored[0],
                        .row = trial.row,
                        .truth = timeline.cell(trial.row, trial.scored[0]),
                        .is_like_real = is_like_real});
  }
  const auto runs_in = [&](std::size_t column) {
    const auto below = [&](std::size_t j) -> std::uint64_t {
      return std::ranges::lower_bound(outcomes, j, {}, &Outcome::column) - outcomes.begin();
    };
    return Range{below(column), below(column + 1)};
  };
  for (std::size_t s = 0; s < model_.strips.size(); ++s) {
    const Strip& strip = model_.strips[s];
    if (runs_in(strip.axes.front().column).begin == runs_in(strip.axes.back().column).end) continue;
    const Anomalies anomalies(strip, timeline, sample_.step());
    parallel_pieces(strip.axes.size(), 1, [&](Range one) {
      Anomalies::Reader reader(anomalies);
      const Range some = runs_in(strip.axes[one.begin].column);
      for (std::size_t i = some.begin; i < some.end; ++i) {
        const learn::Trial& trial = runs[i].trial;
        reader.take(trial.row, trial.hidden);
        const Terms terms = reader.terms(place_among_gaps(reader, one.begin), trial.run);
        outcomes[i].line = terms.line;
        outcomes[i].estimate =
            terms.estimate(blind_weights_[s][sample_.fold_of(trial.row)][one.begin][terms.kind]);
      }
    });
  }
  for (const std::uint32_t j : varying_) {
    const Range some = runs_in(j);
    if (is_number(model_.roles[j]) || some.empty()) continue;
    const std::vector<LocalRow> observing = timeline.rows_observing(j);
    for (std::size_t i = some.begin; i < some.end; ++i) {
      outcomes[i].estimate = nearest_level(
          timeline, outcomes[i].row, j, {timeline, observing, runs[i].trial.run}, sample_.step());
    }
  }
  learned.fill(
      {sample_.cells(), [&](std::size_t row) { return sample_.number_of(row); }}, runs.size(),
      [&](std::size_t i) {
        const learn::Trial& trial = runs[i].trial;
        const auto is_left = [&](std::uint32_t j) {
          return !gaps_.has(trial.row, j) && !std::ranges::binary_search(trial.hidden, j);
        };
        return std::ranges::any_of(varying_, is_left) ? trial : learn::Trial{};
      },
      [&](std::size_t i, double fill) { outcomes[i].by_row = fill; });
  return comm_.concatenate(std::span<const Outcome>(outcomes));
}

void Fit::measure_errors(std::span<const Outcome> outcomes, learn::Model& learned) {
  std::array<std::vector<ByKind<Blend>>, Sample::kFolds> others_blends;
  for (std::size_t fold = 0; fold < Sample::kFolds; ++fold) {
    std::vector<Outcome> others;
    std::ranges::copy_if(outcomes, std::back_inserter(others),
                         [&](const Outcome& cell) { return sample_.fold_of(cell.row) != fold; });
    others_blends[fold] = fit_blends(others, model_.roles);
  }
  learned.errors.assign(model_.roles.size(), {});
  model_.errors_of_line.assign(model_.roles.size(), 0);
  std::vector<double> fills;
  for (const Outcome& cell : outcomes) {
    const double fill = fills.emplace_back(
        model_.fill(cell.column, others_blends[sample_.fold_of(cell.row)][cell.column],
                    cell.estimate, cell.by_row));
    if (!cell.is_like_real || is_gap(fill)) continue;
    const learn::Margin& margin = learned.encoding[cell.column];
    learn::ColumnError& error = learned.errors[cell.column];
    const auto cells = static_cast<double>(++error.cells);
    const auto average_in = [&](double& mean, double value) {
      mean += (learn::loss_of(value, cell.truth, margin) - mean) / cells;
    };
    average_in(error.of_fills, fill);
    average_in(error.of_mean, is_number(margin.role) ? margin.warp.summary().mean
                                                     : category_cell(margin.codes.front()));
    average_in(model_.errors_of_line[cell.column], cell.line);
  }
  model_.uncertainty = measure_uncertainty(outcomes, fills, learned.encoding);
}

// It is in the column of numbers that has the most gaps, but is at least half observed.
std::optional<Outage> Fit::show_outage(const learn::BlindModel& learned) const {
  const Timeline& timeline = sample_.timeline();
  std::vector<std::uint32_t> columns = varying_;
  std::erase_if(columns, [&](std::uint32_t j) {
    return !is_number(model_.roles[j]) || 2 * gaps_.in(j) > gaps_.rows();
  });
  if (columns.empty()) return {};
  const std::uint32_t column =
      std::ranges::max(columns, {}, [&](std::uint32_t j) { return gaps_.in(j); });
  const Range series =
      timeline.series_of(timeline.rows_observing(column)[(gaps_.rows() - gaps_.in(column)) / 2]);
  const std::size_t length = std::min<std::size_t>(48, series.size() / 6);
  if (length < 4) return {};
  Range shown;
  std::size_t fewest = timeline.size();
  for (Range rest = series; rest.size() >= 3 * length;) {
    const Range window = rest.take(3 * length);
    std::size_t gaps = 0;
    for (std::size_t row = window.begin; row < window.end; ++row)
      gaps += gaps_.has(row, column) ? 1 : 0;
    if (gaps >= fewest) continue;
    fewest = gaps;
    shown = window;
  }

  const Range run = shown.part(1, 3);
  std::vector<HiddenRun> runs;
  for (auto row = static_cast<LocalRow>(run.begin); row < run.end && comm_.is_root(); ++row)
    runs.push_back({{.row = row, .hidden = {column}, .scored = {column}, .run = run}, false});
  Outage outage{column, {}};
  for (std::size_t row = shown.begin; row < shown.end; ++row)
    outage.points.push_back({timeline.time(row), timeline.cell(row, column)});
  for (const Outcome& cell : try_runs(runs, learned)) {
    Outage::Point& point = outage.points[cell.row - shown.begin];
    point.fill = model_.fill(column, cell.estimate, cell.by_row);
    point.line = cell.line;
  }
  return outage;
}

std::optional<Outage> Fit::finish(const learn::BlindModel& learned) {
  const std::vector<Outcome> outcomes =
      try_runs(together(comm_, [&] { return draw_runs(learned); }), learned);
  model_.blends = fit_blends(outcomes, model_.roles);
  measure_errors(outcomes, learned.model);
  return show_outage(learned);
}

}  // namespace kinfill::series
