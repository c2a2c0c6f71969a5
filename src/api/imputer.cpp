#include "kinfill/imputer.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <vector>

#include "impute/check.hpp"
#include "impute/engine.hpp"

namespace kinfill {
namespace {

/// What a block needs for each row stays small beside the rows, and its batches are still dense.
constexpr std::size_t kBlockRowsAtMost = 1 << 20;

/// GCC's OpenMP would wait for ever, in a child, for threads that only its parent has. So they are
/// sent home before each fork, and start again when they are next needed.
void survive_forks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

void report_fills(const Metric& metric, Queries& wave, std::span<const LocalRow> rows,
                  std::size_t first_row, const Hooks& hooks) {
  std::vector<Neighbor> neighbors;
  for (QueryId query = 0; query < wave.size(); ++query) {
    for (Gap& gap : wave.gaps(query)) {
      neighbors.clear();
      for (const Donor& donor : wave.donors(gap))
        neighbors.push_back({donor.row, metric.distance(donor.key), donor.value});
      if (!neighbors.empty()) hooks.filled(first_row + rows[query], gap.column, neighbors);
    }
  }
}

}  // namespace

Imputer::Imputer(TableView train, const Options& options) : train_(train) {
  survive_forks();
  check_table(train, train.columns, "the training table");
  const Roles roles(train.columns);
  check_options(options, roles);
  Engine::Tactics tactics;
  tactics.wave_bytes += std::min(train.cells().size_bytes() / 2, 32 * kMiB);  // For denser batches.
  engine_ = std::make_shared<const Engine>(train, options, roles, tactics);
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
  const Poll poll = [&](double /*done*/) {
    if (hooks.poll) hooks.poll();
  };
  Tally tally;
  for (Range rest{0, table.rows}; !rest.empty();) {
    const Range block = rest.take(kBlockRowsAtMost);
    const Audit audit = [&](Queries& wave, std::span<const LocalRow> rows) {
      report_fills(engine_->method().metric, wave, rows, block.begin, hooks);
    };
    tally +=
        engine_->fill(table.slice(block.begin, block.size()), poll, hooks.filled ? audit : Audit())
            .tally;
  }
  return tally;
}

}  // namespace kinfill
