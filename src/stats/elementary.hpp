#pragma once

/// Functions whose bits are the same on every machine, which the system's library does not promise.
namespace kinfill::elementary {

/// For a positive, finite number. It is within a few units in the last place, as is `exp`.
[[nodiscard]] double log(double x);
[[nodiscard]] double exp(double x);

/// What the standard normal distribution has below some z, to about 9 digits.
struct LowerTail {
  double log_mass;
  double hazard;  ///< The density at z over that mass, which is also minus the tail's mean.
};
[[nodiscard]] LowerTail lower_tail(double z);

}  // namespace kinfill::elementary
