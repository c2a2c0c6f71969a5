#include "impute/imputer.hpp"

#include "impute/block.hpp"
#include "table/select.hpp"

namespace kinfill {

Imputer::Imputer(TableView train, const Options& options, Roles roles, const Tactics& tactics)
    : k_(list_length(options, train.rows)),
      tactics_(tactics),
      method_(train, options, std::move(roles)),
      index_({train, {}},
             ColumnOrder(sample_rows(train, ColumnOrder::sample_size(train.columns)).view(),
                         method_.metric),
             k_, tactics.filter) {}

Imputer::Result Imputer::fill(TableSpan table) const {
  Result result;
  Queries wave(table.columns, k_, tactics_.wave_bytes);
  result.tally = fill_block(table, method_, wave, [&](Queries& queries, Range /*rows*/) {
    const Plan plan = plan_queries(index_.tree(), queries);
    result.work += index_.search(queries, plan, plan.all(), *tactics_.kernels);
  });
  return result;
}

}  // namespace kinfill
