#include "mpi/work_estimate.hpp"

#include <atomic>

#include "search/batches.hpp"
#include "search/probes.hpp"
#include "search/sweep.hpp"
#include "search/tree_index.hpp"

namespace kinfill::mpi {
namespace {

constexpr std::size_t kProbesPerRank = 512;
/// A sample's rows lie further apart than the table's, so its lists are kept short.
constexpr std::size_t kProbeNeighbors = 2;

/// Rows with gaps are the most like real queries, if there are enough.
std::vector<LocalRow> choose_probes(TableView rows) {
  std::vector<LocalRow> chosen = rows_with_gaps(GapMask(rows), 1, rows.columns);
  if (4 * chosen.size() < rows.rows) chosen = numbers_below(rows.rows);
  return sample_of(chosen, std::min(kProbesPerRank, chosen.size()));
}

struct VisitCounter {
  std::span<std::uint64_t> visits;

  [[nodiscard]] static Branch first_branch(NodeId /*id*/, const Slots& /*active*/) { return kLow; }
  void leaf(NodeId id, Scope& /*scope*/, const Slots& active) const {
    std::atomic_ref(visits[id]) += bits::count(active);
  }
};

}  // namespace

std::vector<std::uint64_t> count_visits(const Collectives& comm, const Tree& tree, TableView sample,
                                        const ColumnOrder& order, const Kernels& kernels) {
  std::vector<std::uint64_t> visits(tree.nodes().size());
  together(comm, [&] {
    if (tree.nodes().front().is_leaf()) return;
    const Range own = Range{0, sample.rows}.part(comm.rank(), comm.size());
    const TableView rows = sample.slice(own.begin, own.size());
    Queries probes = make_probes(rows, choose_probes(rows), order, kProbeNeighbors);
    TreeIndex({sample}, order, kProbeNeighbors, kernels, FilterKind::interval).search_all(probes);

    const Outline outline = outline_tree(tree, Leaves(tree, sample), {sample}, order);
    const std::vector<QueryId> ids = numbers_below(probes.size());
    parallel_batches(order, ids.size(), [&](Batch& batch, Range piece) {
      batch.load(probes, std::span(ids).subspan(piece.begin, piece.size()));
      VisitCounter counter{visits};
      Sweep sweep(outline, kernels, batch, counter);
      sweep.from(0, sweep.begin(batch.all()));
    });
  });
  comm.sum_words(visits);
  return visits;
}

}  // namespace kinfill::mpi
