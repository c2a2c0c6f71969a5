#include "tune/workbench.hpp"

#include <algorithm>

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "host/signals.hpp"

namespace kinfill::tune {
namespace {

/// Puts what one hidden cell is lent under each variant in column `at` of `fills`.
void fill_variants(const Method& method, const Trials& trials, const Hidden& cell,
                   std::span<Donor> donors, double mean, std::span<const Options> variants,
                   TableSpan fills, std::size_t at) {
  const RowNumber origin = trials.origins[cell.trial];
  donors = {donors.begin(), std::remove_if(donors.begin(), donors.end(), [&](const Donor& donor) {
              return donor.row == origin;
            })};
  std::sort(donors.begin(), donors.end());
  for (std::size_t v = 0; v < variants.size(); ++v) {
    fills[v][at] = donors.empty()
                       ? mean
                       : method.lend(trials.rows.view()[cell.trial], cell.column,
                                     donors.first(std::min(donors.size(), variants[v].neighbors)),
                                     variants[v].weights);
  }
}

}  // namespace

ShardView Workbench::train() const {
  return model_ ? model_->shard() : ShardView{loaded_.slice.view()};
}

Method Workbench::fit(const Options& options) const {
  return {train(), options, setup_.tables.features().roles, comm_};
}

std::uint64_t Workbench::fold_count(const Trials& trials, std::uint64_t most) const {
  return std::clamp<std::uint64_t>(20 * trials.origins.size() / (setup_.shape.train_rows + 1), 1,
                                   most);
}

void Workbench::search(const Metric& metric, std::size_t k,
                       const std::function<void(Queries&, const FindDonors&)>& work) {
  if (model_) {
    model_->index_again(comm_, metric, k, *setup_.kernels);
  } else {
    model_.emplace(comm_, std::move(loaded_.slice), loaded_.own_rows.begin, metric, k,
                   *setup_.kernels);
  }
  mpi::with_exchange(
      comm_, *model_, *setup_.kernels, setup_.budget.buffers, k,
      [](RowNumber /*done*/) { host::obey_stop_request(); }, work);
}

std::vector<double> Workbench::fill_hidden_plainly(const Scorer& scorer, const Options& options) {
  const Trials& trials = scorer.trials();
  const std::uint64_t folds = fold_count(trials, 20);
  const auto set_cells = [&](std::uint64_t fold, bool hidden) {
    for (const Hidden& cell : trials.cells) {
      const RowNumber row = trials.origins[cell.trial];
      if (fold_of(row, folds) != fold || row < loaded_.own_rows.begin ||
          row >= loaded_.own_rows.end)
        continue;
      loaded_.slice.span()[row - loaded_.own_rows.begin][cell.column] = hidden ? kGap : cell.truth;
    }
  };
  const std::span<const Hidden> cells = scorer.own_cells();
  std::vector<double> fills(cells.size());
  for (std::uint64_t fold = 0; fold < folds; ++fold) {
    together(comm_, host::obey_stop_request);
    set_cells(fold, true);
    const Method method = fit(options);
    set_cells(fold, false);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (fold_of(trials.origins[cells[i].trial], folds) != fold) continue;
      fills[i] =
          method.lend(trials.rows.view()[cells[i].trial], cells[i].column, {}, options.weights);
    }
  }
  if (options.strategy == Strategy::mean) means_ = fills;
  return fills;
}

std::vector<double> Workbench::predict_hidden(const Scorer& scorer) const {
  const Trials& trials = scorer.trials();
  const std::span<const Hidden> cells = scorer.own_cells();
  const std::uint64_t folds = fold_count(trials, 5);
  Table rows = copy_of(trials.rows.view());
  for (std::uint64_t fold = 0; fold < folds; ++fold) {
    together(comm_, host::obey_stop_request);
    const auto in_fold = [&](RowNumber row) { return fold_of(row, folds) == fold; };
    std::vector<RowNumber> left_out;
    std::ranges::copy_if(trials.origins, std::back_inserter(left_out), in_fold);
    std::ranges::sort(left_out);
    const Regression regression(train(), scorer.roles(), comm_, left_out);
    if (cells.empty()) continue;
    const Range own{cells.front().trial, cells.back().trial + 1};
    parallel_for(own.size(), 16 * setup_.shape.columns, [&](std::size_t i) {
      if (in_fold(trials.origins[own.begin + i])) regression.complete(rows.span()[own.begin + i]);
    });
  }
  std::vector<double> predicted;
  for (const Hidden& cell : cells) predicted.push_back(rows.view()[cell.trial][cell.column]);
  return predicted;
}

Table Workbench::lend_to_hidden(const Scorer& scorer, std::span<const Options> variants) {
  const Method method = fit({.scale = variants.front().scale,
                             .min_shared = variants.front().min_shared,
                             .aggregate = variants.front().aggregate});
  const Trials& trials = scorer.trials();
  const std::span<const Hidden> cells = scorer.own_cells();
  Table fills(variants.size(), cells.size());

  // One more than the longest list, since a row finds itself.
  const std::size_t k =
      list_length(std::ranges::max(variants, {}, &Options::neighbors), setup_.shape.train_rows) + 1;
  search(method.metric, k, [&](Queries& wave, const FindDonors& find_donors) {
    for (std::size_t first = 0, next = 0; first < cells.size(); first = next) {
      for (wave.clear(); next < cells.size() && wave.room() > 0;) {
        const std::uint32_t trial = cells[next].trial;
        wave.add_query(trials.rows.view()[trial].data());
        for (std::size_t room = wave.room_in_query();
             room > 0 && next < cells.size() && cells[next].trial == trial; --room) {
          wave.add_gap(cells[next++].column);
        }
      }
      find_donors(wave, {});
      parallel_for(next - first, k * variants.size(), [&](std::size_t i) {
        fill_variants(method, trials, cells[first + i], wave.donors(wave.gaps()[i]),
                      means_[first + i], variants, fills.span(), first + i);
      });
    }
  });
  return fills;
}

Table Workbench::fill(TableView rows, const Options& options) {
  const Method method = fit(options);
  const Range own = Range{0, rows.rows}.part(comm_.rank(), comm_.size());
  Table part = copy_of(rows.slice(own.begin, own.size()));
  if (options.strategy == Strategy::neighbors) {
    search(method.metric, list_length(options, setup_.shape.train_rows),
           [&](Queries& wave, const FindDonors& find_donors) {
             fill_block(part.span(), method, wave, find_donors);
           });
  } else {
    fill_without_donors(part.span(), method);
  }
  Table filled(rows.rows, rows.columns);
  std::ranges::copy(comm_.concatenate(part.view().cells()), filled.span().data);
  return filled;
}

}  // namespace kinfill::tune
