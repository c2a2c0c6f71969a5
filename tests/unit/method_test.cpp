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
  EXPECT_EQ(Metric(5).key(a, b, 2), 10);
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
    EXPECT_EQ(gap.limit, k <= 200 ? DonorKey(kept.back()) : DonorKey{});
  }
}

TEST(Key, CountsACategoryAsOneAndAGroupAsNothing) {
  const Metric metric(Roles{Role::category, Role::category, Role::group, Role::number},
                      std::vector{9.0, 9.0, 9.0, 0.5}, 0);
  const std::vector<double> a{category_cell(0), category_cell(7), 3, 10};
  const std::vector<double> b{category_cell(2), category_cell(7), 3, 14};
  EXPECT_EQ(metric.key(a, b, 4), 5.0 / 3);
  EXPECT_EQ(metric.distance(3), 3);
}

TEST(Key, NeedsAFractionOfColumnsAsWritten) {
  EXPECT_EQ(Metric(Roles(100), {}, 0.07).least_shared(100), 7U);
  EXPECT_EQ(Metric(Roles(100), {}, 0.071).least_shared(100), 8U);
  EXPECT_EQ(Metric(Roles(100), {}, 1).least_shared(0), 1U);
}

double fill(std::vector<Donor> donors, Weights weights, Role role = Role::number,
            Aggregate aggregate = Aggregate::mean) {
  return finish_fill(WeightedDonors(donors, weights, Metric(4)).value(role, aggregate), kGap, 0,
                     role);
}

TEST(Fill, TakesTheWeightedMedian) {
  const std::vector<Donor> donors{{{1, 0}, 50}, {{16, 1}, 10}, {{16, 2}, 20}, {{16, 3}, 30}};
  EXPECT_EQ(fill(donors, Weights::uniform, Role::number, Aggregate::median), 25);
  EXPECT_EQ(fill(donors, Weights::distance, Role::number, Aggregate::median), 50);
}

TEST(Fill, LetsTheNearestDonorBreakATiedVote) {
  const std::vector<Donor> donors{{{4, 0}, 1}, {{3, 1}, 2}, {{9, 2}, 2}, {{5, 3}, 1}, {{1, 4}, 3}};
  EXPECT_EQ(fill(donors, Weights::uniform, Role::category), 2);
  EXPECT_EQ(fill(donors, Weights::distance, Role::category), 3);
}

TEST(Fill, RoundsHalvesToEven) {
  EXPECT_EQ(fill({{{1, 0}, 2}, {{1, 1}, 3}}, Weights::uniform, Role::rounded), 2);
  EXPECT_FALSE(std::signbit(fill({{{1, 0}, -1}, {{1, 1}, 0}}, Weights::uniform, Role::rounded)));
}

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
