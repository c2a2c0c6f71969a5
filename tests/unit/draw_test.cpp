#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "core/select.hpp"
#include "draw/noise.hpp"
#include "draw/tilt.hpp"
#include "learn/width.hpp"
#include "method/cholesky.hpp"
#include "stats/deviates.hpp"
#include "stats/product_sums.hpp"

namespace kinfill {
namespace {

template <class Draw>
double mean_of_many(const Draw& draw) {
  constexpr std::uint64_t kCount = 40'000;
  double sum = 0;
  for (std::uint64_t i = 0; i < kCount; ++i) sum += draw(i);
  return sum / kCount;
}

TEST(Deviates, BelowALimitHaveTheMeanOfThatTail) {
  Random random(1, 0);
  for (const double limit : {-6.0, -1.0, 0.0, 1.5}) {
    const double density = std::exp(-limit * limit / 2) / std::sqrt(2 * std::numbers::pi);
    const double mass = std::erfc(-limit / std::numbers::sqrt2) / 2;
    const auto draw = [&](std::uint64_t /*i*/) { return deviates::normal_below(limit, random); };
    EXPECT_NEAR(mean_of_many(draw), -density / mass, 0.015) << limit;
  }
}

TEST(Noise, IsStandardAndSharedOnlyAsFarAsItPersists) {
  const auto product_at = [](double later) {
    return mean_of_many([&](std::uint64_t seed) {
      const learn::Forecast::Persistence persist{0, 0, 0.6F, 0};
      return draw::Noise(seed, 0, 10, 0).normal(0, persist) *
             draw::Noise(seed, later == 0 ? 0 : 1, 10 + later, 0).normal(0, persist);
    });
  };
  EXPECT_NEAR(product_at(0), 1, 0.03);
  EXPECT_NEAR(product_at(1), 0.6, 0.03);
  EXPECT_NEAR(product_at(60), 0, 0.03);
}

TEST(Tilt, GivesTheDonorsTheForecastsMean) {
  learn::Forecast forecast{.mean = 0.7F, .heap = learn::Forecast::Heap{.bias = 0.1F}};
  for (std::uint32_t donor = 0; donor < 32; ++donor)
    forecast.options.push_back({donor < 28 ? 0.F : 2.F, 1, donor});
  draw::tilt_donors(forecast);
  EXPECT_NEAR(forecast.chance_of(2) / (forecast.chance_of(0) + forecast.chance_of(2)), 0.3, 0.005);
}

TEST(Widths, FindTheQuantileOfEachColumnsMisses) {
  Random random(1, 0);
  std::vector<learn::Miss> misses;
  const auto terms_for = [](double sign) {
    return learn::Width::terms(1, {sign * sign, 1}, 0, {});
  };
  for (std::uint32_t i = 0; i < 6000; ++i) {
    const std::uint32_t column = i / 3000;
    const double sign = 0.5 + 2 * random.uniform();
    const double miss = (column == 0 ? 0.1 : sign) * deviates::normal(random);
    misses.push_back({column, static_cast<float>(std::abs(miss)), terms_for(sign)});
  }
  const std::vector widths = learn::fit_widths(misses, 2, 10'000);
  for (const double sign : {0.7, 2.0}) {
    EXPECT_NEAR(widths[0].reach(terms_for(sign)) / 0.1, 1.645, 0.12);
    EXPECT_NEAR(widths[1].reach(terms_for(sign)) / sign, 1.645, 0.12);
  }
}

TEST(Cholesky, GivesTheInversesTrace) {
  Cholesky system;
  system.factor(2, [](std::size_t i, std::size_t j) { return i != j ? 2.0 : i == 0 ? 4.0 : 10.0; });
  EXPECT_DOUBLE_EQ(system.trace_of_inverse(), 14.0 / 36);
}

TEST(ProductSums, LoseNothingToLargeRowsThatAreTakenAway) {
  constexpr std::int64_t kLarge = ProductSums::kLargestCell;
  std::vector<std::int64_t> cells(2000, -kLarge);
  const Rows<std::int64_t> table{cells.data(), 1000, 2};
  table[999][0] = 3;
  table[999][1] = -5;
  const std::vector large = numbers_below(999);
  ProductSums all(table, numbers_below(1000));
  const ProductSums before(table, large);
  for (const LocalRow row : large) table[row][0] = kLarge - row;
  all.update(table, large, 0, before);
  const ProductSums rest = all.total_without({table, large}, kAlone);
  EXPECT_EQ((std::array{rest(0, 0), rest(0, 1), rest(1, 1)}), (std::array{9.0, -15.0, 25.0}));
}

}  // namespace
}  // namespace kinfill
