#include "impute/imputer.hpp"

#include "impute/block.hpp"
#include "table/means.hpp"
#include "table/select.hpp"

namespace kinfill {

Imputer::Imputer(TableView train, const Options& options, const Tactics& tactics)
    : weights_(options.weights),
      k_(list_length(options, train.rows)),
      tactics_(tactics),
      means_(column_means(train)),
      index_({train, {}},
             ColumnOrder(sample_rows(train, ColumnOrder::sample_size(train.columns)).view()), k_,
             tactics.filter) {}

Imputer::Result Imputer::fill(TableSpan table) const {
  Result result;
  Queries wave(table.columns, k_, tactics_.wave_bytes);
  result.tally = fill_block(table, means_, weights_, wave, [&](Queries& queries, Range /*rows*/) {
    const Plan plan = plan_queries(index_.tree(), queries);
    result.work += index_.search(queries, plan, plan.all(), *tactics_.kernels);
  });
  return result;
}

}  // namespace kinfill
