#include "mpi/layout.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "support/random_tables.hpp"

namespace kinfill::mpi {
namespace {

/// The most that a rank has, over the mean.
double imbalance(const Layout& layout, std::span<const Layout::Stretch> line, std::size_t ranks) {
  std::vector<double> work(layout.shards());
  RowNumber place = 0;
  double total = 0;
  for (const auto& [rows, each] : line) {
    for (const RowNumber end = place + rows; place < end; ++place) {
      const std::size_t shard = layout.shard_at(place);
      work[shard] += each / static_cast<double>(layout.holders(shard).size());
      total += each;
    }
  }
  return std::ranges::max(work) * static_cast<double>(ranks) / total;
}

TEST(Layout, GivesEveryRowAShardAndEveryRankOne) {
  for (std::uint64_t seed = 0; seed < testing::seed_count(300); ++seed) {
    std::mt19937_64 random(seed);
    std::vector<Layout::Stretch> line(random() % 30);
    RowNumber rows = 0;
    for (auto& stretch : line) {
      stretch = {random() % 3 * (random() % 200), std::exp2(static_cast<double>(random() % 20))};
      rows += stretch.rows;
    }
    const std::size_t ranks = 1 + random() % 70;
    const RowNumber most_rows = divide_up(rows, ranks) * (1 + random() % 4);
    const Layout layout(line, ranks, most_rows);

    RowNumber next_row = 0;
    Rank next_rank = 0;
    for (std::size_t shard = 0; shard < layout.shards(); ++shard) {
      const Range holders = layout.holders(shard);
      EXPECT_EQ(std::exchange(next_row, layout.rows(shard).end), layout.rows(shard).begin);
      EXPECT_EQ(std::exchange(next_rank, holders.end), holders.begin);
      EXPECT_LE(layout.rows(shard).size(), most_rows);
      EXPECT_EQ(layout.shard_at(layout.rows(shard).begin), shard);
      EXPECT_EQ(layout.shard_of(holders.begin), shard);
      EXPECT_EQ(layout.holder_for(shard, holders.begin, random() % 9), holders.begin);
      EXPECT_EQ(layout.shard_of(layout.holder_for(shard, random() % ranks, random() % 9)), shard);
    }
    EXPECT_EQ(next_row, rows) << seed;
    EXPECT_EQ(next_rank, ranks) << seed;
  }
}

TEST(Layout, EvensOutTheWorkWhereShardsMayBeLarger) {
  const std::vector<Layout::Stretch> line{{30'000, 1}, {2'000, 40}, {20'000, 2}, {12'000, 5}};
  EXPECT_GT(imbalance(Layout(line, 64, 1000), line, 64), 10);
  EXPECT_LT(imbalance(Layout(line, 64, 2000), line, 64), 1.25);
  const Layout roomy(line, 64, 8000);
  EXPECT_LT(imbalance(roomy, line, 64), 1.01);
  EXPECT_LE(roomy.shards(), 12U);
}

TEST(Layout, CopiesRowsOnlyForEnoughQueries) {
  EXPECT_EQ(Layout::best_shard_rows(6400, 0, 64), 100U);
  EXPECT_EQ(Layout::best_shard_rows(6400, 640, 4), 2800U);
  EXPECT_EQ(Layout::best_shard_rows(6400, 6400, 64), 1040U);
  EXPECT_EQ(Layout::best_shard_rows(6400, 1'000'000, 64), 6400U);
}

}  // namespace
}  // namespace kinfill::mpi
