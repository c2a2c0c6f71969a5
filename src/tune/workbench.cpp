#include "tune/workbench.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "impute/block.hpp"
#include "method/sort_donors.hpp"

namespace kinfill::tune {

Metric Workbench::metric_for(const Options& options) {
  if (!factors_.contains(options.scale)) {
    factors_[options.scale] =
        measure_spreads(index_.shard().cells, options.scale, index_.comm()).factors();
  }
  return {task_.roles, factors_[options.scale], options.min_shared};
}

std::vector<double> Workbench::predict_hidden() const {
  const Trials& trials = scorer_.trials();
  const std::span<const Hidden> cells = scorer_.own_cells();
  const std::uint64_t folds = fold_count(trials, task_.train_rows, 5);
  Table rows = copy_of(trials.rows.view());
  for (std::uint64_t fold = 0; fold < folds; ++fold) {
    together(index_.comm(), task_.tick);
    const auto in_fold = [&](RowNumber row) { return fold_of(row, folds) == fold; };
    std::vector<RowNumber> left_out;
    std::ranges::copy_if(trials.origins, std::back_inserter(left_out), in_fold);
    std::ranges::sort(left_out);
    const SharedPredictor predictor =
        fit_predictor({.regression = 1}, index_.shard(), task_.roles, index_.comm(), left_out);
    if (cells.empty()) continue;
    const Range own{cells.front().trial, cells.back().trial + 1};
    parallel_for(own.size(), 16 * task_.roles.size(), [&](std::size_t i) {
      if (in_fold(trials.origins[own.begin + i])) predictor->complete(rows.span()[own.begin + i]);
    });
  }
  std::vector<double> predicted;
  for (const Hidden& cell : cells) predicted.push_back(rows.view()[cell.trial][cell.column]);
  return predicted;
}

Table Workbench::lend_to_hidden(std::span<const Options> variants) {
  const Metric metric = metric_for(variants.front());
  const Trials& trials = scorer_.trials();
  const std::span<const Hidden> cells = scorer_.own_cells();
  Table lent(variants.size(), cells.size());
  const auto lend = [&](std::size_t at, std::span<Donor> donors) {
    const RowNumber origin = trials.origins[cells[at].trial];
    donors = {donors.begin(), std::remove_if(donors.begin(), donors.end(), [&](const Donor& donor) {
                return donor.row == origin || cells[at].run.holds(donor.row);
              })};
    sort_donors(donors);
    for (std::size_t v = 0; v < variants.size(); ++v) {
      const auto nearest = donors.first(std::min(donors.size(), variants[v].neighbors));
      lent.span()[v][at] = donors.empty()
                               ? means_[at]
                               : WeightedDonors(nearest, variants[v].weights, metric)
                                     .value(task_.roles[cells[at].column], variants[v].aggregate);
    }
  };

  // More than the longest list, since a row finds itself, and often the rest of its run.
  constexpr std::size_t kMostPassedOver = 128;
  std::size_t passed_over = 1;
  for (const Hidden& cell : trials.cells)
    passed_over = std::clamp(cell.run.size(), passed_over, kMostPassedOver);
  const std::size_t k =
      list_length(std::ranges::max(variants, {}, &Options::neighbors), task_.train_rows) +
      passed_over;
  const auto work = [&](DonorSearch& search) {
    Queries wave = search.make_wave(cells.size());
    for (std::size_t first = 0, next = 0; first < cells.size(); first = next) {
      for (wave.clear(); next < cells.size() && wave.room() > 0;) {
        const std::uint32_t trial = cells[next].trial;
        wave.add_query(trials.rows.view()[trial].data());
        for (std::size_t room = wave.room_in_query();
             room > 0 && next < cells.size() && cells[next].trial == trial; --room) {
          wave.add_gap(cells[next++].column);
        }
      }
      search.find_donors(wave, {});
      parallel_for(next - first, k * variants.size(),
                   [&](std::size_t i) { lend(first + i, wave.donors(wave.gaps()[i])); });
    }
  };
  index_.build(metric, k, Lends::cells);
  index_.search([&](RowNumber /*done*/) { task_.tick(); }, {}, work);
  return lent;
}

}  // namespace kinfill::tune
