// Each bound on its own: with a query's limits at exactly one donor's key, that donor must get by.

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "core/select.hpp"
#include "method/method.hpp"
#include "search/kernels/kernels.hpp"
#include "search/sweep.hpp"
#include "support/random_tables.hpp"
#include "support/reference.hpp"

namespace kinfill {
namespace {

using testing::Problem;

/// A tree, and for one of its leaves, a batch in which each query can only just take one row.
class Rig {
 public:
  explicit Rig(const Problem& problem)
      : input_(problem.input.view()),
        reference_(problem),
        shard{problem.train.view(), {}},
        order(shard.cells, Method(shard, problem.options, problem.roles).metric),
        tree(shard.cells, numbers_below(shard.cells.rows), order, kLeafRows),
        leaves(tree, shard.cells),
        outline(outline_tree(tree, leaves, shard, order)),
        queries(order.size(), kLeafRows, kMaxBatch * Queries::bytes_per_gap(kLeafRows)),
        batch(std::make_unique<Batch>(order, kMaxBatch)) {}

  /// Half of the targets are their query's nearest in the leaf, which strains a bound most.
  void aim_at(NodeId leaf) {
    queries.clear();
    targets.clear();
    const auto members = tree.members(leaf);
    for (std::size_t i = 0; i < input_.rows && !members.empty(); ++i) {
      const auto query = input_[i];
      const auto key = [&](LocalRow row) {
        return std::fmin(kInfinity, reference_.key(query, shard.cells[row]));
      };
      const LocalRow target =
          i % 2 == 0 ? members[i % members.size()] : *std::ranges::min_element(members, {}, key);
      std::uint32_t column = 0;
      while (column < query.size() &&
             (!is_gap(query[column]) || is_gap(shard.cells[target][column]))) {
        ++column;
      }
      if (column == query.size() || key(target) == kInfinity) continue;
      queries.add_query(query.data());
      queries.add_gap(column, {key(target), target + RowNumber{1}});
      targets.push_back(target);
    }
    batch->load(queries, numbers_below(targets.size()));
  }

  [[nodiscard]] bool all_targets_taken() {
    return std::ranges::all_of(queries.gaps(), [&, next = targets.begin()](Gap& gap) mutable {
      return std::ranges::count(queries.donors(gap), *next++, &Donor::row) == 1;
    });
  }

 private:
  TableView input_;
  testing::Reference reference_;

 public:
  ShardView shard;
  ColumnOrder order;
  Tree tree;
  Leaves leaves;
  Outline outline;
  Queries queries;
  std::unique_ptr<Batch> batch;
  std::vector<LocalRow> targets;
};

/// Calls `check(rig, leaf, kernels)` on some leaves of many tables, with every instruction set.
template <class Check>
void for_many_leaves(const Check& check) {
  std::size_t targets = 0;
  for (std::uint64_t seed = 0; seed < testing::seed_count(170); ++seed) {
    const Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    Rig rig(problem);
    for (const auto row : {std::size_t{0}, problem.input.view().rows - 1}) {
      const auto cells = problem.input.view()[row];
      const NodeId leaf = row == 0 ? rig.tree.home_of(cells) : rig.tree.place_of(cells);
      for (const Kernels& kernels : usable_kernels()) {
        SCOPED_TRACE(kernels.isa);
        rig.aim_at(leaf);
        if (!rig.targets.empty()) check(rig, leaf, kernels);
        targets += rig.targets.size();
      }
    }
  }
  EXPECT_GT(targets, testing::seed_count(2000));
}

/// Scans a leaf with the filter that `codes` are for, in stages of varying length.
void expect_targets_taken(Rig& rig, NodeId leaf, const Kernels& kernels, ShardCodes codes) {
  codes.categories.emplace(rig.leaves.all(), rig.shard.cells, rig.order);
  codes.tuner = std::make_unique<StageTuner>(8 * (1 + (leaf + rig.targets.size()) % 8));
  Batch& batch = *rig.batch;
  batch.prepare(codes);
  batch.whole.columns = rig.outline.columns(leaf).data();
  Slots active = batch.all();
  kernels.enter(batch, batch.whole, active);
  EXPECT_EQ(active, batch.all());
  const Visit visit{
      {batch, rig.leaves[leaf], rig.shard, codes}, batch.whole, rig.outline.nodes[leaf]};
  (codes.products ? kernels.scan_products : kernels.scan_intervals)(visit, active);
  EXPECT_TRUE(rig.all_targets_taken());
}

TEST(Bounds, NoBoxAboveADonorHidesIt) {
  struct Arrivals {
    NodeId wanted;
    Slots slots{};
    static Branch first_branch(NodeId /*id*/, const Slots& /*active*/) { return kLow; }
    void leaf(NodeId id, Scope& /*scope*/, const Slots& active) {
      if (id == wanted) slots = active;
    }
  };
  for_many_leaves([](Rig& rig, NodeId leaf, const Kernels& kernels) {
    Arrivals arrivals{leaf};
    Sweep sweep(rig.outline, kernels, *rig.batch, arrivals);
    sweep.from(0, sweep.begin(rig.batch->all()));
    EXPECT_EQ(arrivals.slots, rig.batch->all());
  });
}

TEST(Bounds, TheIntervalFilterNeverExceedsTheKey) {
  for_many_leaves([](Rig& rig, NodeId leaf, const Kernels& kernels) {
    ShardCodes codes;
    codes.intervals.emplace(rig.leaves.all(), rig.shard.cells, rig.order);
    expect_targets_taken(rig, leaf, kernels, std::move(codes));
  });
}

TEST(Bounds, TheProductFilterNeverExceedsTheKey) {
  for_many_leaves([](Rig& rig, NodeId leaf, const Kernels& kernels) {
    ShardCodes codes;
    codes.products.emplace(rig.leaves.all(), rig.shard.cells, rig.order);
    expect_targets_taken(rig, leaf, kernels, std::move(codes));
  });
}

TEST(Bounds, FineCodesNeverExceedTheKey) {
  for_many_leaves([](Rig& rig, NodeId leaf, const Kernels& kernels) {
    ShardCodes codes;
    codes.fine.emplace(rig.shard.cells,
                       codes.products.emplace(rig.leaves.all(), rig.shard.cells, rig.order).grid());
    expect_targets_taken(rig, leaf, kernels, std::move(codes));
  });
}

}  // namespace
}  // namespace kinfill
