#include "mpi/sparse_rows.hpp"

#include <limits>
#include <numeric>

#include "search/guessing_index.hpp"

namespace kinfill::mpi {
namespace {

constexpr std::size_t kMostBytes = 4 * kMiB;
constexpr RowNumber kOneRowIn = 1000;

/// Collective on `comm`. How many of its own rows a rank gives, by their number of gaps.
Collectives::Words quotas(const Collectives& comm, const GapMask& gaps, TableView own) {
  Collectives::Words counts(own.columns + 1);
  for (std::size_t row = 0; row < own.rows; ++row) ++counts[bits::count(gaps[row])];
  Collectives::Words totals = counts;
  Collectives::Words before = counts;
  comm.sum_words(totals);
  comm.sum_below(before);

  const RowNumber rows = std::reduce(totals.begin(), totals.end());
  RowNumber wanted = std::min(rows / kOneRowIn, kMostBytes / (own.columns * sizeof(double)));
  for (std::size_t count = own.columns + 1; count-- > 0;) {
    const bool can_lend = count + 2 <= own.columns;
    if (can_lend && totals[count] > rows / 10) wanted = 0;  // From here on, rows are ordinary.
    const RowNumber taken = can_lend ? std::min(wanted, totals[count]) : 0;
    // If only some can be taken, they come evenly from all the ranks.
    const auto among_first = [&](RowNumber some) {
      return taken == 0 ? 0 : some * taken / totals[count];
    };
    counts[count] = among_first(before[count] + counts[count]) - among_first(before[count]);
    wanted -= taken;
  }
  return counts;
}

}  // namespace

SparseRows::SparseRows(const Collectives& comm, TableView own) {
  if (own.columns > ColumnOrder::kMaxLeading) return;  // No limit would rule a shard out.
  const GapMask gaps = together(comm, [&] { return GapMask(own); });
  Collectives::Words left = quotas(comm, gaps, own);
  std::vector<double> cells;
  for (std::size_t row = 0; row < own.rows; ++row) {
    std::uint64_t& quota = left[bits::count(gaps[row])];
    if (quota == 0) continue;
    --quota;
    std::ranges::copy(own[row], std::back_inserter(cells));
  }
  cells = comm.concatenate(std::span<const double>(cells));
  rows_ = copy_of({cells.data(), cells.size() / own.columns, own.columns});
}

void SparseRows::build(const ColumnOrder& order, std::size_t k, const Kernels& kernels) {
  index_.reset();
  // A long list gets a tighter limit from a guess, which is made only for a gap that has none.
  if (rows_.view().rows < k || k >= GuessingIndex::kLeastNeighbors) return;
  index_ = std::make_unique<TreeIndex>(ShardView{rows_.view()}, order, k, kernels, std::nullopt);
}

Work SparseRows::set_limits(Queries& queries, const Poll& poll) const {
  if (!index_) return {};
  const Work work = index_->search_all(queries, poll);
  for (Gap& gap : queries.gaps()) {
    gap.limit.row = std::numeric_limits<RowNumber>::max();
    gap.held = 0;
  }
  return work;
}

}  // namespace kinfill::mpi
