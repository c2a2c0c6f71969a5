#include "tune/overview.hpp"

#include <algorithm>

#include "core/select.hpp"
#include "tune/row_sampler.hpp"

namespace kinfill::tune {
namespace {

/// Every rank has the rows, fills a share of them, and gets all of the result.
Table fill(const FittedImputer& imputer, const Sample& sample, const Collectives& comm,
           const Task& task) {
  if (task.fill_sample) return task.fill_sample(imputer, sample);
  const TableView rows = sample.cells.view();
  const Range own = Range{0, rows.rows}.part(comm.rank(), comm.size());
  Table part = copy_of(rows.slice(own.begin, own.size()));
  imputer.fill(part.span(), [&](RowNumber /*done*/) { task.tick(); });
  Table filled(rows.rows, rows.columns);
  std::ranges::copy(comm.concatenate(part.view().cells()), filled.span().data);
  return filled;
}

}  // namespace

TableOverview::TableOverview(DonorIndex& index, const Task& task)
    : map(task.input_rows, task.roles.size()) {
  const Collectives& comm = index.comm();
  const TableView slice = index.shard().cells;
  const RowNumber first_row = first_unnumbered({slice}, comm);

  const std::size_t count = task.rows_that_fit(10'000);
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
  any_rows.before = std::move(among_all).draw(comm);
  rows_with_gaps.before = std::move(among_gappy).draw(comm);
  if (task.wants_overview)
    mean_filled =
        fill({index, {.strategy = Strategy::mean}, task.roles}, any_rows.before, comm, task);
}

void TableOverview::fill_with(const FittedImputer& imputer, const Collectives& comm,
                              const Task& task) {
  for (FilledSample* sample : {&any_rows, &rows_with_gaps})
    sample->after = fill(imputer, sample->before, comm, task);
}

}  // namespace kinfill::tune
