#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "censoring/posterior.hpp"
#include "censoring/skew.hpp"
#include "core/random.hpp"
#include "stats/elementary.hpp"

namespace kinfill {
namespace {

TEST(Elementary, AgreesWithTheSystemsLibrary) {
  Random random(1, 0);
  for (int i = 0; i < 20'000; ++i) {
    const double x = (2 * random.uniform() - 1) * (i % 2 == 0 ? 700 : 1);
    ASSERT_NEAR(elementary::exp(x) / std::exp(x), 1, 1e-15) << x;
    ASSERT_NEAR(elementary::log(std::exp(x)), std::log(std::exp(x)), 1e-15 * std::abs(x)) << x;

    const double z = (2 * random.uniform() - 1) * (i % 2 == 0 ? 30 : 4);
    const double mass = std::erfc(-z / std::numbers::sqrt2) / 2;
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    ASSERT_NEAR(elementary::lower_tail(z).log_mass, std::log(mass), 1e-8) << z;
    ASSERT_NEAR(elementary::lower_tail(z).hazard * mass / density, 1, 1e-8) << z;
  }
}

TEST(Skew, IsRestored) {
  for (const double bend : {-0.7, 0.0, 0.4}) {
    const censoring::Skew skew{bend};
    for (const double x : {-8.0, -0.3, 0.0, 2.0})
      EXPECT_NEAR(skew.restore(skew.remove(x)), x, 1e-12);
  }
}

TEST(Posterior, HasTheMeansOfATruncatedNormal) {
  // Two cells with a correlation of 0.8: one under a hard limit, and one under a soft one.
  constexpr double kRho = 0.8;
  constexpr double kScale = 1 / (1 - kRho * kRho);
  const std::array precision{kScale, -kRho * kScale, -kRho * kScale, kScale};
  const std::array<std::optional<censoring::Detection>, 2> detections{{{{-0.5, 0}}, {{0.2, 0.5}}}};
  censoring::Posterior posterior;
  posterior.take({precision.data(), 2, 2}, std::array{kGap, kGap}, detections);

  std::array<double, 3> sums{};
  for (int i = 0; i < 300; ++i) {
    for (int j = -300; j < 300; ++j) {
      const double x = -0.51 - 0.02 * i;
      const double y = 0.02 * j;
      const double weight = std::exp(-kScale * (x * x - 2 * kRho * x * y + y * y) / 2) *
                            std::erfc((y - 0.2) / 0.5 / std::numbers::sqrt2);
      sums = {sums[0] + weight, sums[1] + weight * x, sums[2] + weight * y};
    }
  }
  EXPECT_NEAR(posterior.mean(0), sums[1] / sums[0], 0.01);
  EXPECT_NEAR(posterior.mean(1), sums[2] / sums[0], 0.01);
}

}  // namespace
}  // namespace kinfill
