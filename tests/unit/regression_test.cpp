#include "method/regression.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/random.hpp"
#include "core/select.hpp"
#include "method/cholesky.hpp"
#include "support/random_tables.hpp"

namespace kinfill {
namespace {

Table completed(TableView train, TableView rows, std::span<const RowNumber> left_out = {}) {
  const Regression regression({train}, Roles(train.columns), {}, left_out);
  Table filled = copy_of(rows);
  for (std::size_t row = 0; row < rows.rows; ++row) regression.complete(filled.span()[row]);
  return filled;
}

/// Each cell is its row's cause, plus this much noise of its own.
Table with_one_cause(std::size_t rows, std::size_t columns, double noise, Random& random) {
  Table table(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    const double cause = random.bell();
    for (double& cell : table.span()[row]) cell = cause + noise * random.bell();
  }
  return table;
}

template <class Rate>
Table punched(TableView truth, Random& random, const Rate& rate_in) {
  Table table = copy_of(truth);
  for (std::size_t i = 0; i < truth.cells().size(); ++i) {
    if (random.uniform() < rate_in(i % truth.columns)) table.span().data[i] = kGap;
  }
  return table;
}

/// The root mean square miss in the gaps of `table`, which is its own training table.
double error_in(TableView table, TableView truth) {
  const Table filled = completed(table, table);
  double sum = 0;
  for (std::size_t i = 0; i < truth.cells().size(); ++i)
    sum += std::pow(filled.view().data[i] - truth.data[i], 2);
  return std::sqrt(sum / static_cast<double>(count_gaps(table.cells())));
}

TEST(Cholesky, SolvesASystem) {
  const std::vector<double> matrix{4, 2, -2, 2, 5, 1, -2, 1, 4};
  Cholesky system;
  system.factor(3, [&](std::size_t i, std::size_t j) { return matrix[3 * i + j]; });
  std::vector<double> x{-6, -5, 8};
  system.solve(x);
  EXPECT_EQ(x, (std::vector<double>{1, -2, 3}));
}

TEST(Regression, FindsAnExactRelationInAnyUnits) {
  Random random(1, 0);
  Table train(2000, 3);
  for (std::size_t row = 0; row < 2000; ++row) {
    const double a = random.uniform();
    const double b = random.uniform();
    std::ranges::copy(std::vector{1.7e9 + a, 1e-200 * b, 1e140 * (a - b)},
                      train.span()[row].begin());
  }
  const std::vector<double> rows{1.7e9 + 0.75, 0.25e-200, kGap, 1.7e9 + 0.75, kGap, 0.5e140};
  const Table filled = completed(train.view(), {rows.data(), 2, 3});
  EXPECT_NEAR(filled.view()[0][2] / 1e140, 0.5, 1e-5);
  EXPECT_NEAR(filled.view()[1][1] / 1e-200, 0.25, 1e-5);
}

// Given n other columns, no method can miss by less than the root of s² + s² / (s² + n).

TEST(Regression, ComesCloseToTheLeastPossibleError) {
  Random random(2, 0);
  for (const std::size_t columns : {21, 300}) {
    const Table truth = with_one_cause(3000, columns, 1, random);
    const Table table = punched(truth.view(), random, [](std::size_t) { return 0.1; });
    EXPECT_NEAR(error_in(table.view(), truth.view()), 1.02, 0.025);
  }
}

TEST(Regression, LearnsAColumnThatIsNearlyAllGaps) {
  Random random(3, 0);
  const Table truth = with_one_cause(20000, 6, 0.2, random);
  const Table table =
      punched(truth.view(), random, [](std::size_t j) { return j == 0 ? 0.99 : 0; });
  EXPECT_NEAR(error_in(table.view(), truth.view()), 0.219, 0.01);
}

TEST(Regression, FindsNothingInNoise) {
  Random random(4, 0);
  const Table truth = with_one_cause(200, 60, 1000, random);
  const Table table = punched(truth.view(), random, [](std::size_t) { return 0.2; });
  EXPECT_NEAR(error_in(table.view(), truth.view()), 1000, 40);
}

TEST(Regression, DoesNotLetOneOutlierSpoilItsColumn) {
  Random random(7, 0);
  Table truth = with_one_cause(1000, 10, 0.2, random);
  Table table = punched(truth.view(), random, [](std::size_t) { return 0.1; });
  for (std::size_t j = 0; j < 10; ++j) {  // In rows that have no gaps of their own to spoil.
    truth.span()[j][j] = -999;
    std::ranges::copy(truth.view()[j], table.span()[j].begin());
  }
  EXPECT_LT(error_in(table.view(), truth.view()), 0.3);  // With none, it is 0.21.
}

TEST(Regression, IgnoresRowsThatAreLeftOut) {
  Random random(5, 0);
  Table train = with_one_cause(100, 4, 1, random);
  const Table rows = punched(train.view(), random, [](std::size_t) { return 0.3; });
  const Table without = completed(train.view().slice(0, 98), rows.view());
  const Table skipping = completed(train.view(), rows.view(), std::vector<RowNumber>{98, 99});
  EXPECT_TRUE(std::ranges::equal(skipping.view().cells(), without.view().cells()));
}

TEST(Regression, PredictsEveryNumberThatVariesAndStaysInItsRange) {
  for (std::uint64_t seed = 0; seed < testing::seed_count(170); ++seed) {
    const testing::Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    const TableView train = problem.train.view();
    const TableView input = problem.input.view();
    const Regression regression({train}, problem.roles, {});
    Table filled = copy_of(input);
    for (std::size_t row = 0; row < input.rows; ++row) regression.complete(filled.span()[row]);
    for (std::size_t j = 0; j < train.columns; ++j) {
      double lowest = kInfinity;
      double highest = -kInfinity;
      for (std::size_t row = 0; row < train.rows; ++row) {
        lowest = std::fmin(lowest, train[row][j]);
        highest = std::fmax(highest, train[row][j]);
      }
      for (std::size_t row = 0; row < input.rows; ++row) {
        const double cell = filled.view()[row][j];
        if (is_gap(input[row][j]) && is_number(problem.roles[j]) && lowest < highest) {
          ASSERT_TRUE(cell >= lowest && cell <= highest) << cell;
        } else {
          ASSERT_EQ(std::bit_cast<std::uint64_t>(cell),
                    std::bit_cast<std::uint64_t>(input[row][j]));
        }
      }
    }
  }
}

/// The bits are those of GCC 12 and Clang on x86-64. A change to them makes checkpoints unsound.
TEST(Regression, GivesTheSameBitsFromAnyCompiler) {
  Random random(6, 0);
  const Table table =
      punched(with_one_cause(700, 19, 1, random).view(), random, [](std::size_t) { return 0.3; });
  const Table filled = completed(table.view(), table.view());
  std::uint64_t sum = 0;
  for (const double cell : filled.view().cells()) sum += std::bit_cast<std::uint64_t>(cell);
  EXPECT_EQ(sum, 11173430770378980399U);
}

}  // namespace
}  // namespace kinfill
