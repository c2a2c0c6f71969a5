#include "stats/elementary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace kinfill::elementary {
namespace {

// The first has so few bits that its product with any exponent is exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

/// 1 / n at place n, since dividing is slow.
constexpr auto kReciprocals = [] {
  std::array<double, 64> reciprocals{};
  for (std::size_t n = 1; n < reciprocals.size(); ++n) reciprocals[n] = 1 / static_cast<double>(n);
  return reciprocals;
}();

/// The mass above x over the density at x, by Laplace's continued fraction. `x` is at least 3.
double mills_ratio(double x) {
  double fraction = x;
  for (int n = 24; n > 0; --n) fraction = x + n / fraction;
  return 1 / fraction;
}

}  // namespace

double log(double x) {
  int exponent = 0;
  double fraction = std::frexp(x, &exponent);
  if (fraction < std::numbers::sqrt2 / 2) {
    fraction *= 2;
    --exponent;
  }
  // The series of 2 atanh(s).
  const double s = (fraction - 1) / (fraction + 1);
  double rest = 0;
  for (std::size_t n = 23; n > 1; n -= 2) rest = (rest + kReciprocals[n]) * (s * s);
  return exponent * kLn2High + (2 * s + (2 * s * rest + exponent * kLn2Low));
}

double exp(double x) {
  constexpr double kBeyondDoubles = 800;
  x = std::clamp(x, -kBeyondDoubles, kBeyondDoubles);
  const double twos = std::nearbyint(x * std::numbers::log2e);
  const double rest = (x - twos * kLn2High) - twos * kLn2Low;
  double sum = 1;
  for (std::size_t n = 13; n > 0; --n) sum = 1 + sum * (rest * kReciprocals[n]);
  return std::ldexp(sum, static_cast<int>(twos));
}

LowerTail lower_tail(double z) {
  constexpr double kLogRootTwoPi = 0.91893853320467274;
  constexpr double kFar = 3;
  const double log_density = -z * z / 2 - kLogRootTwoPi;
  if (z < -kFar) {
    const double ratio = mills_ratio(-z);
    return {log_density + log(ratio), 1 / ratio};
  }
  const double density = exp(log_density);
  double mass = 0;
  if (z > kFar) {
    mass = 1 - density * mills_ratio(z);
  } else {
    double series = 1;
    for (std::size_t n = kReciprocals.size() - 1; n > 1; n -= 2)
      series = 1 + series * (z * z * kReciprocals[n]);
    mass = 0.5 + density * z * series;
  }
  return {log(mass), density / mass};
}

}  // namespace kinfill::elementary
