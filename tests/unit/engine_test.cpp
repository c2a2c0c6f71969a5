#include "impute/engine.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include "core/random.hpp"
#include "core/synthetic.hpp"
#include "kinfill/error.hpp"
#include "support/random_tables.hpp"
#include "support/reference.hpp"

namespace kinfill {
namespace {

void expect_answer(const testing::Problem& problem, const testing::Answer& answer,
                   const Engine::Tactics& tactics) {
  Table filled = copy_of(problem.input.view());
  const auto result =
      Engine(problem.train.view(), problem.options, problem.roles, tactics).fill(filled.span());
  EXPECT_TRUE(testing::same_bits(filled.view(), answer.filled.view()));
  EXPECT_EQ(result.tally, answer.tally);
}

TEST(Engine, GivesTheReferenceBitsWithEveryKernel) {
  for (std::uint64_t seed = 0; seed < testing::seed_count(425); ++seed) {
    const testing::Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    const auto answer = testing::reference_answer(problem, problem.input.view());
    omp_set_num_threads(static_cast<int>(1 + seed % 2));
    for (const Kernels& kernels : usable_kernels()) {
      SCOPED_TRACE(kernels.isa);
      for (const FilterKind filter :
           {FilterKind::interval, FilterKind::product, FilterKind::product_then_fine}) {
        expect_answer(problem, answer, {.kernels = &kernels, .filter = filter});
      }
    }
    expect_answer(problem, answer, {.filter = FilterKind::none});
    // Waves so small that they split rows.
    expect_answer(problem, answer, {.filter = {}, .wave_bytes = 4096});
    if (HasFailure()) return;
  }
}

Table synthetic(std::size_t rows, std::size_t columns, double gap_rate) {
  Table table(rows, columns);
  SyntheticTable(columns, gap_rate, 7).make(0, table.span());
  return table;
}

TEST(Engine, GivesTheReferenceBitsOverManyFullBatches) {
  for (const std::size_t columns : {6, 40}) {
    const Table table = synthetic(2500, columns, 0.15);
    const testing::Problem problem{
        copy_of(table.view()), copy_of(table.view()), {}, Roles(columns), {}};
    expect_answer(problem, testing::reference_answer(problem, table.view()), {});
  }
}

// Checkpoints rely on Method::answer_version to tell whether saved fills are still the answer. If
// this fails, a fill's bits have changed: raise that version for the cases that are touched.
TEST(Engine, KeepsTheBitsOfAnswerVersionOne) {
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
    static_cast<void>(Engine(table.view(), options, Roles(11), {}).fill(filled.span()));
    for (const double cell : filled.view().cells())
      digest = Random(digest, std::bit_cast<std::uint64_t>(cell)).next();
  }
  EXPECT_EQ(digest, 8811877489096521422U);
}

TEST(Engine, MeasuresAColumnFarFromZeroFromItsCentre) {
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
  return Engine(table.view(), {}, Roles(table.view().columns), {}).fill(queries.span()).work;
}

TEST(Engine, SkipsMostPairsOfANarrowTable) {
  const Work work = work_on(synthetic(100000, 4, 0.1));
  EXPECT_LT(work.examined, 700 * 100000 / 20);
  EXPECT_LT(work.refined, work.examined / 20);
}

TEST(Engine, RefinesFewPairsOfAWideTable) {
  EXPECT_LT(work_on(synthetic(10000, 100, 0.1)).refined, 2000 * 200);
}

TEST(Engine, SearchesEqualRowsOnceAndKeepsOnlyKCopies) {
  Table table(50000, 3);
  for (std::size_t row = 0; row < 50000; row += 2) table.span()[row][2] = kGap;
  EXPECT_LE(work_on(table).examined, 10U);
}

TEST(Engine, RefusesZeroNeighbours) {
  EXPECT_THROW(Engine(synthetic(3, 2, 0).view(), {.neighbors = 0}, Roles(2), {}), InputError);
}

}  // namespace
}  // namespace kinfill
