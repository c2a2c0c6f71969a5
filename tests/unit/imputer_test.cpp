#include "impute/fitted_imputer.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include "core/random.hpp"
#include "core/synthetic.hpp"
#include "impute/local_index.hpp"
#include "kinfill/error.hpp"
#include "support/random_tables.hpp"
#include "support/reference.hpp"

namespace kinfill {
namespace {

FittedImputer::Result fill(TableSpan table, TableView train, const Options& options,
                           const Roles& roles) {
  LocalIndex index(train);
  return FittedImputer(index, options, roles).fill(table);
}

TEST(FittedImputer, GivesTheReferenceBitsWithEveryKernel) {
  for (std::uint64_t seed = 0; seed < testing::seed_count(425); ++seed) {
    const testing::Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    const auto answer = testing::reference_answer(problem, problem.input.view());
    omp_set_num_threads(static_cast<int>(1 + seed % 2));
    for (const Kernels& kernels : usable_kernels()) {
      SCOPED_TRACE(kernels.isa);
      for (const FilterKind filter :
           {FilterKind::interval, FilterKind::product, FilterKind::product_then_fine}) {
        testing::expect_answer(problem, answer, {.kernels = &kernels, .filter = filter});
      }
    }
    testing::expect_answer(problem, answer, {.filter = FilterKind::none});
    // Waves so small that they split rows.
    testing::expect_answer(problem, answer, {}, 4096);
    if (HasFailure()) return;
  }
}

Table synthetic(std::size_t rows, std::size_t columns, double gap_rate) {
  Table table(rows, columns);
  SyntheticTable(columns, gap_rate, 7).make(0, table.span());
  return table;
}

TEST(FittedImputer, GivesTheReferenceBitsOverManyFullBatches) {
  for (const std::size_t columns : {6, 40}) {
    const Table table = synthetic(2500, columns, 0.15);
    const testing::Problem problem{
        copy_of(table.view()), copy_of(table.view()), {}, Roles(columns), {}};
    testing::expect_answer(problem, testing::reference_answer(problem, table.view()), {});
  }
}

// Checkpoints rely on Method::answer_version to tell whether saved fills are still the answer. If
// this fails, a fill's bits have changed: raise that version for the cases that are touched.
TEST(FittedImputer, KeepsTheBitsOfAnswerVersionOne) {
  Table table(300, 11);
  Random random(1, 2);
  for (double& cell : table.span().cells())
    cell = random.next() % 6 == 0 ? kGap : static_cast<double>(random.next() % 10'000) / 7;
  std::uint64_t digest = 0;
  for (const Options& options : {Options{},
                                 {.weights = Weights::distance, .scale = Scale::standard},
                                 {.scale = Scale::robust, .aggregate = Aggregate::median},
                                 {.scale = Scale::minmax, .regression = 0.5},
                                 {.strategy = Strategy::mean}}) {
    ASSERT_EQ(Method({table.view()}, options, Roles(11)).answer_version, 1U);
    Table filled = copy_of(table.view());
    static_cast<void>(fill(filled.span(), table.view(), options, Roles(11)));
    for (const double cell : filled.view().cells())
      digest = Random(digest, std::bit_cast<std::uint64_t>(cell)).next();
  }
  EXPECT_EQ(digest, 8811877489096521422U);
}

TEST(FittedImputer, MeasuresAColumnFarFromZeroFromItsCentre) {
  Table table(2, 1);
  table.span()[0][0] = 0x1p52;
  table.span()[1][0] = 0x1p52 + 1;
  for (const Scale scale : {Scale::standard, Scale::robust}) {
    EXPECT_EQ(measure_spreads(table.view(), scale, {}).units, std::vector{0.5});
    EXPECT_EQ(Method({table.view()}, {.scale = scale}, Roles(1)).answer_version, 2U);
  }
}

Work work_on(const Table& table) {
  Table queries = copy_of(table.view().slice(0, 2000));
  return fill(queries.span(), table.view(), {}, Roles(table.view().columns)).stats.work;
}

TEST(FittedImputer, SkipsMostPairsOfANarrowTable) {
  const Work work = work_on(synthetic(100000, 4, 0.1));
  EXPECT_LT(work.examined, 700 * 100000 / 20);
  EXPECT_LT(work.refined, work.examined / 20);
}

TEST(FittedImputer, RefinesFewPairsOfAWideTable) {
  EXPECT_LT(work_on(synthetic(10000, 100, 0.1)).refined, 2000 * 200);
}

/// The exact keys for each of a table's first rows, whose fills must be the reference's.
double keys_per_query(const Table& table, const Options& options, const Roles& roles) {
  constexpr std::size_t kQueries = 300;
  const TableView queries = table.view().slice(0, kQueries);
  const testing::Problem problem{copy_of(table.view()), copy_of(queries), options, roles, {}};
  const Work work =
      testing::expect_answer(problem, testing::reference_answer(problem, queries), {});
  return static_cast<double>(work.refined) / kQueries;
}

TEST(FittedImputer, RefinesFewPairsOfCategories) {
  for (const std::size_t columns : {12, 70}) {
    Table table = synthetic(3000, columns, 0.1);
    Random random(1, columns);
    for (double& cell : table.span().cells()) {
      if (!is_gap(cell)) cell = category_cell(random.next() % 7);
    }
    EXPECT_LT(keys_per_query(table, {}, Roles(columns, Role::category)), 150);
  }
}

TEST(FittedImputer, RefinesFewPairsBesideATimeStampWithGaps) {
  Table table = synthetic(8000, 10, 0.1);
  for (std::size_t row = 0; row < 8000; ++row)
    table.span()[row][0] = row % 3 == 0 ? kGap : 1e9 + 60 * static_cast<double>(row);
  EXPECT_LT(keys_per_query(table, {}, Roles(10)), 300);
}

// Some of so many guesses are too tight, so this also tests the second search.
TEST(FittedImputer, RefinesFewPairsForLongLists) {
  Table table = synthetic(8000, 20, 0.1);
  Random random(1, 2);
  for (double& cell : table.span().cells()) cell = is_gap(cell) ? cell : random.uniform();
  EXPECT_LT(keys_per_query(table, {.neighbors = 100}, Roles(20)), 400);
}

TEST(FittedImputer, SearchesEqualRowsOnceAndKeepsOnlyKCopies) {
  Table table(50000, 3);
  for (std::size_t row = 0; row < 50000; row += 2) table.span()[row][2] = kGap;
  EXPECT_LE(work_on(table).examined, 10U);
}

TEST(FittedImputer, RefusesZeroNeighbours) {
  EXPECT_THROW(fill({}, synthetic(3, 2, 0).view(), {.neighbors = 0}, Roles(2)), InputError);
}

}  // namespace
}  // namespace kinfill
