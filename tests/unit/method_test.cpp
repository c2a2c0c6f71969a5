#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "method/fill.hpp"
#include "method/key.hpp"
#include "method/queries.hpp"

namespace kinfill {
namespace {

TEST(Key, IsTheMeanSquareOverSharedColumns) {
  const std::vector<double> a{1, kGap, 4, 0, kGap};
  const std::vector<double> b{3, 7, kGap, -4, kGap};
  EXPECT_EQ(count_shared(a, b), 2U);
  EXPECT_EQ(exact_key(a, b, 2), 10);
}

TEST(Key, IsNeverFused) {
  // With a fused multiply-add, the second square's low bits would tip the rounding.
  const std::vector<double> a{0x1p-26, 1 + 0x1p-27};
  const std::vector<double> zero(2);
  EXPECT_EQ(sum_of_squares(a, zero), 1 + 0x1p-26 + 0x1p-52);
  const std::vector<double> b{0x1.4p-27, 1 + 0x1p-27};
  EXPECT_EQ(sum_of_squares(b, zero), 1 + 0x1p-26);
}

TEST(Queries, KeepTheSameDonorsInAnyOrder) {
  std::mt19937_64 random(3);
  std::vector<Donor> offered;
  for (RowNumber row = 0; row < 200; ++row) {
    offered.push_back({{static_cast<double>(random() % 10), (row << 33) + 1}, 0});
  }
  std::vector<Donor> best = offered;
  std::sort(best.begin(), best.end());
  for (const std::size_t k : {1, 2, 7, 25, 60, 199, 200, 300}) {
    Queries queries(2, k, 0);
    queries.add_query(nullptr);
    queries.add_gap(0);
    Gap& gap = queries.gaps().front();
    std::shuffle(offered.begin(), offered.end(), random);
    for (const Donor& donor : offered) queries.offer(gap, donor);

    const auto kept = queries.donors(gap);
    std::sort(kept.begin(), kept.end());
    ASSERT_EQ(kept.size(), std::min(k, offered.size()));
    EXPECT_TRUE(std::equal(kept.begin(), kept.end(), best.begin()));
    EXPECT_EQ(gap.limit, k <= 200 ? Standing(kept.back()) : Standing{});
  }
}

double fill(std::vector<Donor> donors, Weights weights) { return fill_from(donors, weights, 4); }

TEST(Fill, WeighsByInverseDistance) {
  const std::vector<Donor> donors{{{4, 0}, 40}, {{1, 1}, 10}};
  EXPECT_EQ(fill(donors, Weights::uniform), 25);
  EXPECT_EQ(fill(donors, Weights::distance), 20);
}

TEST(Fill, TakesOnlyTheDonorsAtDistanceZero) {
  EXPECT_EQ(fill({{{0, 0}, 1}, {{1e-300, 1}, 100}, {{0, 2}, 3}}, Weights::distance), 2);
}

TEST(Fill, DoesNotOverflow) {
  EXPECT_EQ(fill({{{0x1p-1074, 0}, 1e150}, {{0x1p-1074, 1}, 1e150}}, Weights::distance), 1e150);
}

}  // namespace
}  // namespace kinfill
