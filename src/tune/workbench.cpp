#include "tune/workbench.hpp"

#include <algorithm>

#include "core/parallel.hpp"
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
