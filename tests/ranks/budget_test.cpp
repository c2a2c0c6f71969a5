#include "job/budget.hpp"

#include <gtest/gtest.h>

#include "kinfill/error.hpp"

namespace kinfill::job {
namespace {

constexpr std::uint64_t kGiB = 1024 * kMiB;

Shape shape_of(RowNumber rows, std::size_t columns, std::size_t ranks) {
  return {rows, rows, columns, ranks, 1, {}, {}};
}

TEST(Budget, StaysWithinTheBound) {
  for (const std::size_t columns : {3, 8, 100, 20000}) {
    for (const RowNumber rows : {1, 100'000, 30'000'000}) {
      const Budget budget =
          plan_budget(shape_of(rows, columns, 8), columns, 0, {4096 * kGiB, 1, "memory"});
      EXPECT_LE(budget.peak_bytes, 20 * divide_up(rows, 8) * columns + 256 * kMiB);
    }
  }
}

TEST(Budget, ShrinksToALimit) {
  EXPECT_LE(plan_budget(shape_of(1000, 8, 1), 8, 0, {150 * kMiB, 1, "memory"}).peak_bytes,
            150 * kMiB);
}

TEST(Budget, AdvisesTheFewestNodesThatWouldDo) {
  const host::MemoryLimit limit{64 * kGiB, 4, "memory"};
  const RowNumber rows = 10'000'000'000;
  std::size_t nodes = 0;
  try {
    static_cast<void>(plan_budget(shape_of(rows, 50, 4), 50, 0, limit));
  } catch (const InputError& error) {
    const std::string message = error.what();
    nodes = std::stoul(message.substr(message.rfind("; ") + 2));
  }
  ASSERT_GT(nodes, 1U);
  EXPECT_NO_THROW(static_cast<void>(plan_budget(shape_of(rows, 50, 4 * nodes), 50, 0, limit)));
  EXPECT_THROW(static_cast<void>(plan_budget(shape_of(rows, 50, 4 * nodes - 4), 50, 0, limit)),
               InputError);
}

}  // namespace
}  // namespace kinfill::job
