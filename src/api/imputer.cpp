#include "kinfill/imputer.hpp"

#include <vector>

#include "impute/check.hpp"
#include "impute/fitted_imputer.hpp"
#include "impute/local_index.hpp"

namespace kinfill {
namespace {

void report_fills(const Metric& metric, Queries& wave, std::span<const LocalRow> rows,
                  const Hooks& hooks) {
  std::vector<Neighbor> neighbors;
  for (QueryId query = 0; query < wave.size(); ++query) {
    for (Gap& gap : wave.gaps(query)) {
      neighbors.clear();
      for (const Donor& donor : wave.donors(gap))
        neighbors.push_back({donor.row, metric.distance(donor.key), donor.value});
      if (!neighbors.empty()) hooks.filled(rows[query], gap.column, neighbors);
    }
  }
}

}  // namespace

struct Imputer::Fitted {
  Fitted(TableView train, const Options& options)
      : index(LocalIndex::for_library(train)), imputer(index, options, Roles(train.columns)) {}

  LocalIndex index;
  FittedImputer imputer;
};

Imputer::Imputer(TableView train, const Options& options) : train_(train) {
  check_table(train, train.columns, "the training table");
  fitted_ = std::make_shared<const Fitted>(train, options);
}

Tally Imputer::transform(TableSpan table, const Hooks& hooks) const {
  check_table(table, train_.columns, "the table");
  const std::less<> before;
  if (before(table.data, train_.data + train_.cells().size()) &&
      before(train_.data, table.data + table.cells().size())) {
    throw InputError(
        "the table shares memory with the training table; fill a copy, as a fill must never be a "
        "donor");
  }
  const FittedImputer& imputer = fitted_->imputer;
  const OnProgress poll = [&](RowNumber /*done*/) {
    if (hooks.poll) hooks.poll();
  };
  const Audit audit = [&](Queries& wave, std::span<const LocalRow> rows) {
    report_fills(imputer.method().metric, wave, rows, hooks);
  };
  return imputer.fill(table, poll, hooks.filled ? audit : Audit()).tally;
}

}  // namespace kinfill
