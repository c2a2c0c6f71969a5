#include "evaluate/workbench.hpp"

#include <algorithm>

#include "comm/agree.hpp"
#include "pipeline/signals.hpp"
#include "table/parallel.hpp"
#include "table/select.hpp"

namespace kinfill::evaluate {
namespace {

/// Puts one hidden cell's fill under each variant in column `at` of `fills`.
void fill_variants(const Method& method, const Trials& trials, const Hidden& cell,
                   std::span<Donor> donors, std::span<const Options> variants, TableSpan fills,
                   std::size_t at) {
  const RowNumber origin = trials.origins[cell.trial];
  donors = {donors.begin(), std::remove_if(donors.begin(), donors.end(), [&](const Donor& donor) {
              return donor.row == origin;
            })};
  std::sort(donors.begin(), donors.end());
  for (std::size_t v = 0; v < variants.size(); ++v) {
    fills[v][at] = method.fill(trials.rows.view()[cell.trial], cell.column,
                               donors.first(std::min(donors.size(), variants[v].neighbors)),
                               variants[v].weights);
  }
}

}  // namespace

Method Workbench::fit(const Options& options) const {
  return {model_ ? model_->shard().cells : loaded_.slice.view(), options,
          setup_.tables.features().roles, comm_};
}

void Workbench::search(const Metric& metric, std::size_t k,
                       const std::function<void(Queries&, const FindDonors&)>& work) {
  if (model_) {
    model_->index_again(comm_, metric, k, *setup_.kernels);
  } else {
    model_.emplace(comm_, std::move(loaded_.slice), loaded_.own_rows.begin, metric, k,
                   *setup_.kernels);
  }
  auto exchange = comm::together(comm_, [&] {
    return pipeline::Exchange(comm_, model_->index(), model_->router(), *setup_.kernels,
                              setup_.budget, k,
                              [](RowNumber /*done*/) { pipeline::obey_stop_request(); });
  });
  comm::agree(comm_, exchange.run([&] {
    Queries wave = exchange.make_wave();
    work(wave, [&](Queries& queries, Range rows) { exchange.find_donors(queries, rows); });
  }));
}

Table Workbench::fill_hidden(const Judge& judge, std::span<const Options> variants) {
  const Method method = fit(variants.front());
  const Trials& trials = judge.trials();
  const std::span<const Hidden> cells = judge.own_cells();
  Table fills(variants.size(), cells.size());
  if (method.options.strategy != Strategy::neighbors) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      fill_variants(method, trials, cells[i], {}, variants, fills.span(), i);
    return fills;
  }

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
        fill_variants(method, trials, cells[first + i], wave.donors(wave.gaps()[i]), variants,
                      fills.span(), first + i);
      });
    }
  });
  return fills;
}

Table Workbench::fill(TableView rows, const Options& options) {
  const Method method = fit(options);
  const Range own = Range{0, rows.rows}.part(comm_.rank(), comm_.size());
  Table part = sample_rows(rows.slice(own.begin, own.size()), own.size());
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

}  // namespace kinfill::evaluate
