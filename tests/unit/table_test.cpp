#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "core/duplicates.hpp"
#include "core/gap_mask.hpp"
#include "core/range.hpp"
#include "core/synthetic.hpp"
#include "core/validate.hpp"
#include "stats/exact_sum.hpp"
#include "stats/means.hpp"
#include "stats/order_statistics.hpp"
#include "support/reference.hpp"

namespace kinfill {
namespace {

double exact_mean(const std::vector<double>& values) {
  return column_means({values.data(), values.size(), 1}).front();
}

TEST(ExactSum, SurvivesCancellation) {
  EXPECT_EQ(exact_mean({1e150, 1, -1e150}), 1.0 / 3);
  EXPECT_EQ(exact_mean({-1e150, -1e-300, kGap, 1e150}), -1e-300 / 3);
  EXPECT_EQ(exact_mean({2.5, -2.5}), 0);
  EXPECT_TRUE(is_gap(exact_mean({kGap})));
}

TEST(ExactSum, RoundsOnceToEven) {
  EXPECT_EQ(exact_mean({0.1, 0.1, 0.1}), 0.1);
  EXPECT_EQ(exact_mean({1, 1 + 0x1p-52}), 1);
  EXPECT_EQ(exact_mean({1 + 0x1p-52, 1 + 0x1p-51}), 1 + 0x1p-51);
  EXPECT_EQ(exact_mean({2, 2 + 0x1p-51, 0x1p-900, 0}), 1 + 0x1p-52);
  EXPECT_EQ(exact_mean({0x3p-1074, 0}), 0x2p-1074);
  EXPECT_EQ(exact_mean({0x1p-1074, 0}), 0);
}

TEST(ExactSum, AgreesWithOneDivisionAtEveryScale) {
  std::mt19937_64 random(1);
  for (int exponent = -1074; exponent < 440; ++exponent) {
    std::vector<double> values(1 + random() % 9);
    values.back() = std::ldexp(static_cast<double>(random() >> 11) - 0x1p52, exponent);
    EXPECT_EQ(exact_mean(values), values.back() / static_cast<double>(values.size()));
  }
}

TEST(ColumnStatistics, LeaveGapsOut) {
  const std::vector<double> cells{8, kGap, -2, kGap, kGap, kGap, 2, kGap, 0, kGap};
  const TableView table{cells.data(), 5, 2};
  const Table quantiles = column_quantiles(table, std::array{0.25, 0.5, 1.0}, {});
  EXPECT_EQ(quantiles.view()[0][0], -0.5);
  EXPECT_EQ(quantiles.view()[1][0], 1);
  EXPECT_EQ(quantiles.view()[2][0], 8);
  EXPECT_TRUE(is_gap(quantiles.view()[0][1]));
  const std::vector<double> ranges = column_ranges(table, {});
  EXPECT_EQ(ranges[0], 10);
  EXPECT_TRUE(is_gap(ranges[1]));
  EXPECT_DOUBLE_EQ(column_deviations(table, column_means(table), ranges, {})[0], std::sqrt(14));
}

TEST(Range, PartsTileItBeyond32Bits) {
  const Range whole{7, (std::uint64_t{1} << 60) + 3};
  std::uint64_t reached = whole.begin;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    const Range part = whole.part(i, 1000);
    EXPECT_EQ(part.begin, reached);
    EXPECT_LE(part.size() - whole.size() / 1000, 1U);
    reached = part.end;
  }
  EXPECT_EQ(reached, whole.end);
}

TEST(Duplicates, GroupsExactlyTheEqualRows) {
  std::mt19937_64 random(2);
  Table table(50000, 3);
  for (double& cell : table.span().cells()) cell = static_cast<double>(random() % 20);
  std::vector<LocalRow> rows(50000);
  std::iota(rows.begin(), rows.end(), 0);
  const Buffer<LocalRow> group = group_duplicates(table.view(), rows);

  std::vector<std::vector<double>> originals;
  for (const LocalRow row : rows) {
    ASSERT_TRUE(std::ranges::equal(table.view()[row], table.view()[group[row]]));
    if (group[row] == row)
      originals.emplace_back(table.view()[row].begin(), table.view()[row].end());
  }
  std::ranges::sort(originals);
  EXPECT_EQ(std::ranges::adjacent_find(originals), originals.end());
}

TEST(Cells, AreUsableUpToTheLimit) {
  std::vector<double> cells{1e150, kGap, -1e150, 0};
  EXPECT_FALSE(first_unusable(cells));
  cells[2] = std::nextafter(-1e150, -kInfinity);
  EXPECT_EQ(first_unusable(cells), 2U);
}

TEST(SyntheticTable, MakesAnyBlockAloneAndKeepsItsGapRate) {
  const SyntheticTable source(9, 0.3, 5);
  Table whole(20000, 9);
  Table block(10, 9);
  source.make(0, whole.span());
  source.make(777, block.span());
  EXPECT_TRUE(testing::same_bits(block.view(), whole.view().slice(777, 10)));
  EXPECT_NEAR(static_cast<double>(count_gaps(whole.view().cells())) / (20000 * 9), 0.3, 0.005);
}

TEST(GapMask, RemembersTheGapsOfAFilledTable) {
  for (const std::size_t columns : {1, 31, 32, 33, 64, 65, 200}) {
    Table table(7, columns);
    const auto was_gap = [](std::size_t row, std::size_t j) { return (row + j) % (row + 1) == 0; };
    for (std::size_t row = 0; row < 7; ++row) {
      for (std::size_t j = 0; j < columns; ++j) table.span()[row][j] = was_gap(row, j) ? kGap : 1;
    }
    const GapMask gaps(table.view());
    std::ranges::fill(table.span().cells(), 2);
    for (std::size_t row = 0; row < 7; ++row) {
      gaps.erase_observed(row, table.span()[row]);
      EXPECT_EQ(bits::count(gaps[row]), columns - count_gaps(table.view()[row]));
      for (std::size_t j = 0; j < columns; ++j)
        EXPECT_NE(is_gap(table.view()[row][j]), was_gap(row, j));
    }
  }
}

}  // namespace
}  // namespace kinfill
