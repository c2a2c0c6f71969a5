#include "search/tree_index.hpp"

#include <atomic>
#include <utility>

#include "core/select.hpp"
#include "search/batches.hpp"
#include "search/join/pooled_index.hpp"
#include "search/probes.hpp"
#include "search/sweep.hpp"

namespace kinfill {

/// One batch's way through the tree: each query to its home leaf first, where it gets limits that
/// are nearly final, and then outwards.
class TreeIndex::Walk {
 public:
  Walk(const TreeIndex& index, Batch& batch, std::span<const NodeId> homes,
       const std::function<void()>& poll)
      : index_(index),
        kernels_(index.kernels_),
        batch_(batch),
        homes_(homes),
        poll_(poll),
        polled_at_(batch.work.examined),
        sweep_(index.outline_, kernels_, batch, *this) {}

  void run() {
    batch_.prepare(index_.codes_);
    descend(0, sweep_.begin(batch_.all()));
    index_.codes_.tuner->note(batch_.stage_columns, std::exchange(batch_.first_stages, {}));
  }

  [[nodiscard]] Branch first_branch(NodeId id, const Slots& active) const {
    return index_.tree_.nodes()[id].split.nearer(batch_.row(*bits::Cursor(active)));
  }

  void leaf(NodeId id, Scope& scope, Slots active) {
    const Visit visit{{batch_, index_.leaves_[id], index_.shard_, index_.codes_},
                      scope,
                      index_.outline_.nodes[id]};
    if (index_.order_.metric().demands_shared()) kernels_.scan_eligible(visit, active);
    if (index_.codes_.products) {
      kernels_.scan_products(visit, active);
    } else if (index_.codes_.intervals) {
      kernels_.scan_intervals(visit, active);
    } else {
      kernels_.scan_unfiltered(visit, active);
    }
    constexpr std::uint64_t kCellsPerPoll = std::uint64_t{1} << 26;
    if ((batch_.work.examined - polled_at_) * batch_.columns() > kCellsPerPoll) {
      polled_at_ = batch_.work.examined;
      poll_();
    }
  }

 private:
  /// Searches a subtree for queries whose home is in it.
  void descend(NodeId id, const Slots& residents) {
    if (!bits::any(residents)) return;
    const Tree::Node& node = index_.tree_.nodes()[id];
    if (node.is_leaf()) return sweep_.from(id, residents);

    Slots low{};
    Slots high{};
    for (const std::size_t slot : bits::Members(residents)) {
      bits::add((homes_[slot] < node.children[kHigh] ? low : high).data(), slot);
    }
    descend(node.children[kLow], low);
    descend(node.children[kHigh], high);
    if (node.children[kLacking] != kNoChild) sweep_.from(node.children[kLacking], residents);
    sweep_.from(node.children[kLow], high);
    sweep_.from(node.children[kHigh], low);
  }

  const TreeIndex& index_;
  const Kernels& kernels_;
  Batch& batch_;
  std::span<const NodeId> homes_;
  const std::function<void()>& poll_;
  std::uint64_t polled_at_;
  Sweep<Walk> sweep_;
};

TreeIndex::TreeIndex(ShardView shard, const ColumnOrder& order, std::size_t k,
                     const Kernels& kernels, std::optional<FilterKind> filter)
    : TreeIndex(shard, possible_donors(shard.cells, k), order, k, kernels, filter) {}

TreeIndex::TreeIndex(const TreeIndex& whole, std::size_t sampling)
    : TreeIndex(whole.shard_,
                sample_of(whole.tree_.members(0), whole.tree_.members(0).size() / sampling),
                whole.order_, 0, whole.kernels_,
                whole.codes_.products    ? FilterKind::product
                : whole.codes_.intervals ? FilterKind::interval
                                         : FilterKind::none) {}

TreeIndex::TreeIndex(ShardView shard, std::vector<LocalRow> rows, const ColumnOrder& order,
                     std::size_t k, const Kernels& kernels, std::optional<FilterKind> filter)
    : shard_(shard),
      kernels_(kernels),
      order_(order),
      tree_(shard.cells, std::move(rows), order_, kLeafRows),
      leaves_(tree_, shard.cells),
      outline_(outline_tree(tree_, leaves_, shard, order_)),
      k_(k) {
  if (filter ? filter == FilterKind::none : tree_.members(0).size() < kLeastRowsForFilter) return;
  if (!order_.categories().empty()) codes_.categories.emplace(leaves_.all(), shard.cells, order_);
  // A product leaf is padded to 64 rows, which would swamp a short and very wide table.
  const bool worth_trying =
      order_.size() >= kLeastColumnsForProducts && tree_.members(0).size() >= kLeafRows;
  if (filter ? filter != FilterKind::interval : worth_trying) {
    codes_.products.emplace(leaves_.all(), shard.cells, order_);
    if (!filter) filter = choose_filter();
    if (filter == FilterKind::product_then_fine)
      codes_.fine.emplace(shard.cells, codes_.products->grid());
    if (filter != FilterKind::interval) return;
    codes_.products.reset();
  }
  codes_.intervals.emplace(leaves_.all(), shard.cells, order_);
}

double TreeIndex::bytes_per_row(std::size_t columns) {
  // Leaves are not all full, and the filters pad them to whole blocks, or pairs of blocks.
  constexpr double kIntervalPadding = 1.2;
  constexpr double kProductPadding = 1.4;
  constexpr double kShareOfNodes = 6;  // With their boxes, as measured.
  const auto width = static_cast<double>(columns);
  double codes =
      kIntervalPadding * (Leaf::kBytesPerCell + interval::Donors::bytes_per_cell(columns)) * width;
  if (columns >= kLeastColumnsForProducts) {
    const std::size_t fine =
        columns >= kLeastColumnsForFineCodes ? fine::padded(columns) * sizeof(fine::Code) : 0;
    codes =
        std::max(codes, kProductPadding * (Leaf::kBytesPerCell + product::kBytesPerCell) * width +
                            static_cast<double>(fine));
  }
  return codes + sizeof(LocalRow) + kShareOfNodes;
}

/// Searches for a few of the shard's own rows, to see how well the product filter serves them.
FilterKind TreeIndex::choose_filter() {
  constexpr std::size_t kProbes = 16;
  constexpr std::size_t kMostNeighbors = 8;  // Long lists need exact keys under any filter.
  const std::size_t neighbors = std::min(k_, kMostNeighbors) + 1;
  const auto members = tree_.members(0);
  const std::size_t probes = std::min(kProbes, members.size());
  Queries queries = make_probes(shard_.cells, sample_of(members, probes), order_, neighbors);
  const Work work = search_all(queries);
  share_examined_ =
      static_cast<double>(work.examined) / static_cast<double>(probes * members.size());

  const std::uint64_t avoidable = work.refined - std::min(work.refined, 20 * neighbors * probes);

  // If neighbours lie many steps apart, a grid for each leaf would be no finer: the keys crowd.
  constexpr double kManySteps = 12;
  const auto apart = std::ranges::count_if(queries.gaps(), [&](const Gap& gap) {
    return std::sqrt(gap.limit.key) * codes_.products->grid().steps_per_unit > kManySteps;
  });
  const bool crowded = static_cast<std::size_t>(apart) > queries.gaps().size() * 3 / 4;
  if (crowded && order_.size() >= kLeastColumnsForFineCodes && avoidable > 0) {
    return FilterKind::product_then_fine;
  }
  // An exact key costs about as much as the product filter saves on this many pairs.
  constexpr std::uint64_t kPairsPerKey = 100;
  return avoidable <= work.examined / kPairsPerKey ? FilterKind::product : FilterKind::interval;
}

Work TreeIndex::search(Queries& queries, const Plan& plan, Range part, const Poll& poll) const {
  std::atomic<std::size_t> done = 0;
  const std::function<void()> own_poll = [&] {
    if (poll && thread_number() == 0) {
      poll(static_cast<double>(done) / static_cast<double>(part.size()));
    }
  };
  return parallel_batches(order_, part.size(), [&](Batch& batch, Range piece) {
    piece = {part.begin + piece.begin, part.begin + piece.end};
    batch.load(queries, plan.ids_in(piece));
    Walk(*this, batch, std::span(plan.homes).subspan(piece.begin), own_poll).run();
    done += piece.size();
    own_poll();
  });
}

ShardIndex::Prepared TreeIndex::for_own_rows(Allowance allowance, const Collectives& holders,
                                             const Poll& poll) const {
  return PooledIndex::make({*this, k_, share_examined_},
                           {shard_, order_, kernels_, leaves_.all(), tree_.members(0), codes_},
                           allowance, holders, poll);
}

}  // namespace kinfill
