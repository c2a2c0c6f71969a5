#include "stats/deviates.hpp"

#include <cmath>

#include "stats/elementary.hpp"

namespace kinfill::deviates {

double exponential(Random& random) { return 0 - elementary::log(1 - random.uniform()); }

// By Marsaglia's polar method.
double normal(Random& random) {
  while (true) {
    const double x = 2 * random.uniform() - 1;
    const double y = 2 * random.uniform() - 1;
    const double square = x * x + y * y;
    if (square > 0 && square < 1) return x * std::sqrt(-2 * elementary::log(square) / square);
  }
}

// By rejection. In the tail, the proposal is Robert's shifted exponential.
double normal_below(double limit, Random& random) {
  while (limit > 0) {
    if (const double value = normal(random); value < limit) return value;
  }
  const double rate = (std::sqrt(limit * limit + 4) - limit) / 2;
  while (true) {
    const double value = limit - exponential(random) / rate;
    if (!((value + rate) * (value + rate) > 2 * exponential(random))) return value;
  }
}

}  // namespace kinfill::deviates
