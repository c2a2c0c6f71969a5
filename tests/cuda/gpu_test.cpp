// The search on a GPU. It needs neither MPI nor HDF5, so it can be carried to a machine that has
// one.

#include "cuda/gpu.hpp"

#include <gtest/gtest.h>

#include <array>
#include <thread>

#include "core/random.hpp"
#include "core/synthetic.hpp"
#include "impute/fitted_imputer.hpp"
#include "kinfill/error.hpp"
#include "support/reference.hpp"

namespace kinfill {
namespace {

using testing::Answer;
using testing::Problem;

class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      gpu = Backend::on(Device::cuda, {}, std::array{Rank{0}});
    } catch (const InputError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  [[nodiscard]] Backend gpu_with(std::size_t memory_bytes) const {
    Backend small = gpu;
    small.gpu.value().memory_bytes = memory_bytes;
    return small;
  }

  /// For tables that are too large for the reference. Returns the exact keys for each query.
  double expect_cpu_bits(const Problem& problem, const Backend& backend) const {
    Answer answer{copy_of(problem.input.view()), {}};
    LocalIndex on_cpu(problem.train.view());
    answer.tally =
        FittedImputer(on_cpu, problem.options, problem.roles).fill(answer.filled.span()).tally;
    const Work work = testing::expect_answer(problem, answer, backend);
    return static_cast<double>(work.refined) / static_cast<double>(problem.input.view().rows);
  }

  Backend gpu;
};

/// A table that fills its first `queries` rows, after `change(row number, cells)` for each row.
template <class Change>
Problem own_rows(std::size_t rows, std::size_t columns, std::size_t queries, const Change& change) {
  Table table(rows, columns);
  SyntheticTable(columns, 0.1, columns).make(0, table.span());
  for (std::size_t row = 0; row < rows; ++row) change(row, table.span()[row]);
  Table input = copy_of(table.view().slice(0, queries));
  return {std::move(table), std::move(input), {}, Roles(columns), {}};
}

void as_it_is(std::size_t /*row*/, std::span<double> /*cells*/) {}

TEST_F(OnGpu, GivesTheReferenceBits) {
  for (std::uint64_t seed = 0; seed < testing::seed_count(425); ++seed) {
    const Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    const Answer answer = testing::reference_answer(problem, problem.input.view());
    testing::expect_answer(problem, answer, gpu);
    // Several parts and many batches; and now and then, waves so small that they split rows.
    testing::expect_answer(problem, answer, gpu_with(200'000), seed % 16 == 0 ? 4096 : kMiB);
    if (HasFailure()) return;
  }
}

TEST_F(OnGpu, GivesTheCpuBitsOverManyTilesWithFewExactKeys) {
  for (const std::size_t columns : {16, 40, 112, 113, 700}) {
    SCOPED_TRACE(columns);
    const Problem problem = own_rows(20000, columns, 5000, as_it_is);
    EXPECT_LT(expect_cpu_bits(problem, gpu), 300);
    EXPECT_LT(expect_cpu_bits(problem, gpu_with(columns * 100'000)), 300);
  }
}

// Each cell lies just short of halfway between two halves, so that rounding pulls every query and
// its donors apart, as far as it can, in every column at once. The keys are almost all equal.
TEST_F(OnGpu, KeepsDonorsThatRoundingPullsAway) {
  for (const std::size_t columns : {3, 64, 5000}) {
    Random random(1, columns);
    const auto at_edges = [&](std::size_t row, std::span<double> cells) {
      // Far rows on both sides make the centre 0 and the scale 1.
      const double far = row % 4 == 0 ? 0 : row % 4 == 1 ? -4 : 4;
      const double edge = row < 40 ? 2 + 0x1p-10 : 2 + 0x3p-10;
      for (double& cell : cells) {
        cell = row >= 300 ? far : edge + (row < 40 ? -0x1p-30 : 0x1p-30) * (1 + random.uniform());
      }
      if (row >= 300 && row < 2000) std::ranges::fill(cells, 0);
      cells[0] = row < 40 ? kGap : cells[0];
    };
    expect_cpu_bits(own_rows(4000, columns, 40, at_edges), gpu);
  }
}

TEST_F(OnGpu, GivesTheCpuBitsWhenEveryPairSurvives) {
  const auto far_apart = [](std::size_t row, std::span<double> cells) {
    for (double& cell : cells) cell += row % 2 == 0 ? 1e12 : -1e12;
  };
  EXPECT_GT(expect_cpu_bits(own_rows(30000, 12, 1000, far_apart), gpu), 5000);
}

TEST_F(OnGpu, NeedsFewExactKeysForSortedRowsOutliersAndRareColumns) {
  const auto awkward = [](std::size_t row, std::span<double> cells) {
    cells[0] = static_cast<double>(row) / 1000;
    if (row % 200 == 199) cells[1] = 1e20;
    if (row % 500 != 7) cells[2] = kGap;
    if (row != 30000) cells[3] = kGap;
    cells[4] = kGap;
  };
  EXPECT_LT(expect_cpu_bits(own_rows(50000, 20, 150, awkward), gpu), 500);
}

TEST_F(OnGpu, NeedsFewExactKeysForGroupsOfAnySize) {
  for (const std::size_t groups : {3, 100, 10000}) {
    Problem problem = own_rows(30000, 20, 30000, [&](std::size_t row, std::span<double> cells) {
      cells[5] = static_cast<double>(row % groups);
      if (row % groups < 2) cells[6] = kGap;  // These groups never measure it.
    });
    problem.roles[5] = Role::group;
    EXPECT_LT(expect_cpu_bits(problem, gpu), 300);
  }
}

TEST_F(OnGpu, GivesTheCpuBitsForLongLists) {
  Problem problem = own_rows(20000, 20, 100, as_it_is);
  problem.options.neighbors = 3000;
  expect_cpu_bits(problem, gpu);
}

TEST_F(OnGpu, GivesTheCpuBitsUnderTheLearnedMethod) {
  const Problem problem = own_rows(4000, 12, 500, as_it_is);
  const auto fill_on = [&](const Backend& backend) {
    LocalIndex index(problem.train.view(), backend);
    Table filled = copy_of(problem.input.view());
    FittedImputer(index, {.strategy = Strategy::learned}, problem.roles).fill(filled.span());
    return filled;
  };
  const Table expected = fill_on({});
  EXPECT_TRUE(testing::same_bits(fill_on(gpu).view(), expected.view()));
  EXPECT_TRUE(testing::same_bits(fill_on(gpu_with(kMiB)).view(), expected.view()));
}

TEST_F(OnGpu, ServesThreadsInTurnAndGoesOnAfterAnInterruption) {
  const Problem problem = own_rows(3000, 10, 3000, as_it_is);
  const Answer answer = testing::reference_answer(problem, problem.input.view());
  LocalIndex index(problem.train.view(), gpu_with(kMiB / 2));
  const FittedImputer imputer(index, {}, problem.roles);
  const auto fill = [&](int moment) {
    Table filled = copy_of(problem.input.view());
    const auto interrupt = [&](RowNumber /*done*/) {
      if (moment-- == 0) throw InputError("stop");
    };
    EXPECT_THROW(imputer.fill(filled.span(), interrupt), InputError);
    imputer.fill(filled.span());
    EXPECT_TRUE(testing::same_bits(filled.view(), answer.filled.view()));
  };
  const std::jthread other(fill, 2);
  fill(5);
}

}  // namespace
}  // namespace kinfill
