// The search of a shard for its own rows, which compares each pair once.

#include <gtest/gtest.h>
#include <omp.h>

#include <algorithm>

#include "core/random.hpp"
#include "impute/fitted_imputer.hpp"
#include "method/method.hpp"
#include "search/join/self_join.hpp"
#include "support/reference.hpp"

namespace kinfill {
namespace {

/// By brute force.
std::vector<Pools::Entry> nearest(const testing::Reference& reference, TableView table,
                                  LocalRow row, std::size_t depth) {
  std::vector<Pools::Entry> entries(depth);
  for (LocalRow other = 0; other < table.rows; ++other) {
    const double key = reference.key(table[row], table[other]);
    if (!is_gap(key)) entries.push_back({key, other});
  }
  std::ranges::sort(entries);
  entries.resize(depth);
  return entries;
}

TEST(SelfJoin, GivesEachRowItsVeryNearest) {
  std::size_t tables = 0;
  for (std::uint64_t seed = 0; seed < testing::seed_count(340); ++seed) {
    testing::Problem problem = testing::random_problem(seed);
    problem.options.min_shared = 0;
    constexpr std::size_t kMostRows = 700;
    const TableView train = problem.train.view();
    const ShardView shard{train.slice(0, std::min(train.rows, kMostRows))};
    if (group_column(problem.roles) || train.rows <= kLeafRows) continue;
    SCOPED_TRACE(problem.description);
    ++tables;
    const ColumnOrder order(train, Method({train}, problem.options, problem.roles).metric);
    const Tree tree(shard.cells, numbers_below(shard.cells.rows), order, kLeafRows);
    const Leaves leaves(tree, shard.cells);
    ShardCodes codes;
    codes.products.emplace(leaves.all(), shard.cells, order);
    codes.categories.emplace(leaves.all(), shard.cells, order);
    if (seed % 3 == 0) codes.fine.emplace(shard.cells, codes.products->grid());
    omp_set_num_threads(static_cast<int>(1 + seed % 2));

    const Kernels& kernels = usable_kernels()[seed / 2 % usable_kernels().size()];
    Pools pools(shard.cells.rows, 1 + seed % 13);
    const SelfJoin join{shard, order, kernels, leaves.all(), tree.members(0), codes};
    const Range first{0, seed % 7 % (leaves.all().size() + 1)};
    const SelfJoin rest = join.among({first.end, leaves.all().size()});
    const auto ignore = [](std::uint64_t /*pairs*/) {};
    join.among(first).fill_all(pools, ignore);
    rest.fill_all(pools, ignore);
    join.among(first).fill_across(rest.members, pools, ignore);
    const testing::Reference reference(problem);
    for (LocalRow row = seed % 5; row < shard.cells.rows; row += 5) {
      ASSERT_TRUE(
          std::ranges::equal(pools[row], nearest(reference, shard.cells, row, pools.depth())))
          << "row " << row << " with " << kernels.isa;
    }
  }
  EXPECT_GE(tables, testing::seed_count(100));
}

constexpr std::size_t kJoinedRows = 1500;

/// Noise that lacks a tenth of its cells, and the last column in every `period`-th row.
Table noise_lacking_last_column(std::size_t period) {
  Table table(kJoinedRows, 40);
  Random random(1, period);
  for (double& cell : table.span().cells())
    cell = random.next() % 10 == 0 ? kGap : random.uniform();
  // These rows lie apart from the rest, so their nearest all lack that column too.
  for (std::size_t row = 0; row < kJoinedRows; row += period) {
    for (double& cell : table.span()[row].first(8)) cell += 1;
    table.span()[row].back() = kGap;
  }
  return table;
}

/// Fills a table from itself, as the reference does, and returns the share of all pairs examined.
double share_examined(const Table& table, std::size_t wave_bytes = LocalIndex::kUsualWaveBytes) {
  const testing::Problem problem{copy_of(table.view()), copy_of(table.view()), {}, Roles(40), {}};
  const Work work =
      testing::expect_answer(problem, testing::reference_answer(problem, table.view()),
                             {.filter = FilterKind::product}, wave_bytes);
  return static_cast<double>(work.examined) / (kJoinedRows * kJoinedRows);
}

TEST(SelfJoin, HalvesTheWorkAndLeavesUnsettledRowsToTheTree) {
  EXPECT_LT(share_examined(noise_lacking_last_column(40)), 0.65);
}

TEST(SelfJoin, IsNotUsedWherePoolsWouldSettleFewRows) {
  EXPECT_LT(share_examined(noise_lacking_last_column(2)), 1.01);
}

TEST(SelfJoin, IsNotUsedWherePoolsWouldNotFit) {
  EXPECT_GT(share_examined(noise_lacking_last_column(40), 100'000), 0.9);
}

TEST(SelfJoin, IsNotUsedWhereEqualQueriesAreSearchedOnce) {
  Table table = noise_lacking_last_column(40);
  for (std::size_t row = kJoinedRows / 4; row < kJoinedRows; ++row)
    std::ranges::copy(table.view()[row % (kJoinedRows / 4)], table.span()[row].begin());
  EXPECT_LT(share_examined(table), 0.3);
}

TEST(SelfJoin, IsNotUsedForLongListsOrPastItsTime) {
  omp_set_num_threads(1);  // Only the calling thread looks at the clock.
  const Table table = noise_lacking_last_column(40);
  const ColumnOrder order(table.view(), Metric(40));
  const auto is_used = [&](std::size_t k, double seconds) {
    const TreeIndex index({table.view()}, order, k, usable_kernels().front(), FilterKind::product);
    return index.for_own_rows({64 * kMiB, seconds}, kAlone, {}).index != nullptr;
  };
  EXPECT_TRUE(is_used(5, kInfinity));
  EXPECT_FALSE(is_used(500, kInfinity));
  EXPECT_FALSE(is_used(5, 0));
}

}  // namespace
}  // namespace kinfill
