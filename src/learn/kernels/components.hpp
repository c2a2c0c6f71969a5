#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/kernels/lanes.hpp"

/// What the kernels of a mixture of normal distributions work on. Each lane is one component, as a
/// row has the same gaps under all of them. Symmetric matrices are packed lower triangles.
namespace kinfill::learn {

[[nodiscard]] constexpr std::size_t triangle(std::size_t size) { return size * (size + 1) / 2; }
[[nodiscard]] constexpr std::size_t entry(std::size_t i, std::size_t j) {
  return i < j ? triangle(j) + i : triangle(i) + j;
}

/// Eight components.
struct Components {
  std::vector<Lanes> means;
  std::vector<Lanes> precision;
  Lanes shares{};  ///< Of the rows.
  /// The logarithm of each one's share over the root of its covariance's determinant.
  Lanes log_height{};
};

/// What a mixture makes of one row.
struct Posterior {
  struct Part {
    Lanes weights{};                ///< Over all parts, these add up to 1.
    std::vector<Lanes> offsets;     ///< Of the row from the means, with gaps at their expectations.
    std::vector<Lanes> covariance;  ///< Of the gaps.
  };

  // Of component `k`, counted over all parts. `a` and `b` are places in `gaps`.
  [[nodiscard]] double weight_of(std::size_t k) const {
    return parts[k / kLanes].weights[k % kLanes];
  }
  [[nodiscard]] double mean_of(std::span<const Components> mixture, std::size_t k,
                               std::size_t input) const {
    return mixture[k / kLanes].means[input][k % kLanes] +
           parts[k / kLanes].offsets[input][k % kLanes];
  }
  [[nodiscard]] double covariance_of(std::size_t k, std::size_t a, std::size_t b) const {
    return parts[k / kLanes].covariance[entry(a, b)][k % kLanes];
  }

  std::vector<std::uint32_t> gaps;
  std::vector<Part> parts;  ///< One for each Components.
};

/// Weighted sums of rows' offsets from the means of one Components.
struct Moments {
  explicit Moments(std::size_t size) : sums(size), products(triangle(size)) {}

  Lanes rows{};
  std::vector<Lanes> sums;
  std::vector<Lanes> products;
};

/// What keeps a covariance sound where a component has few rows, or they have equal values.
struct CovariancePrior {
  float rows = 0;                 ///< The components' pooled covariance counts as this many rows,
  float shrinkage = 0;            ///< once its correlations have been shrunk by this fraction.
  std::span<const float> floors;  ///< Added to the variances.
};

}  // namespace kinfill::learn
