#include "impute/engine.hpp"

#include <algorithm>

#include "core/select.hpp"

namespace kinfill {

Engine::Engine(TableView train, const Options& options, Roles roles, const Tactics& tactics)
    : k_(list_length(options, train.rows)),
      tactics_(tactics),
      method_({train}, options, std::move(roles)) {
  if (options.strategy != Strategy::neighbors) return;
  const Table sample = sample_rows(train, ColumnOrder::sample_size(train.columns));
  index_.emplace(ShardView{train, {}}, ColumnOrder(sample.view(), method_.metric), k_,
                 tactics.filter);
}

Engine::Result Engine::fill(TableSpan table, const Poll& poll, const Audit& audit) const {
  if (!index_) return {fill_without_donors(table, method_, audit), {}};
  // A few rows should not pay to map the memory that many would use.
  const std::size_t most_gaps = table.cells().size() < kMiB ? count_gaps(table.cells()) : kMiB;
  Queries wave(table.columns, k_,
               std::min(tactics_.wave_bytes, most_gaps * Queries::bytes_per_gap(k_)));
  Result result;
  const auto find_donors = [&](Queries& queries, Range /*rows*/) {
    const Plan plan = plan_queries(index_->tree(), queries);
    result.work += index_->search(queries, plan, plan.all(), *tactics_.kernels, poll);
  };
  result.tally = fill_block(table, method_, wave, find_donors, audit);
  return result;
}

}  // namespace kinfill
