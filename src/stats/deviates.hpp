#pragma once

#include "core/random.hpp"

/// Random numbers from standard distributions, with the same bits on every machine.
namespace kinfill::deviates {

[[nodiscard]] double exponential(Random& random);
[[nodiscard]] double normal(Random& random);
/// A normal one, given that it is below `limit`.
[[nodiscard]] double normal_below(double limit, Random& random);

}  // namespace kinfill::deviates
