#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/kernels/lanes.hpp"

/// What the kernels of a local Gaussian process work on. Each lane is one donor.
namespace kinfill::learn {

/// A process is fitted to this many donors, out of a pool of up to kMostPooled.
inline constexpr std::size_t kDonors = 32;
inline constexpr std::size_t kMostPooled = 96;

using DonorLanes = std::array<Lanes, kDonors / kLanes>;
using PoolLanes = std::array<Lanes, kMostPooled / kLanes>;

/// How a process measures likeness. Two rows' squared distance sums, over the query's observed
/// columns, the column's weight times their squared difference, which is 1 for unequal levels.
///
/// The parameters are a weight for each column, and then these. All are positive.
enum Parameter : std::uint8_t {
  kSteepness,  ///< Multiplies squared distances, once their mean has been made 1.
  kNoise,      ///< The variance of a value about the process, over that of the process.
  kDoubt,      ///< Times its variance, this adds to the squared difference of a guessed cell.
  kParameters
};

/// A query's candidate donors, in the columns that it observes.
struct Pool {
  struct Feature {
    std::uint32_t column;
    bool is_category;
  };

  std::size_t size = 0;
  std::vector<Feature> features;
  /// By feature, and then by candidate: its cell less the query's, and that cell's variance.
  std::vector<Lanes> offsets;
  std::vector<Lanes> variances;

  [[nodiscard]] std::size_t stride() const { return divide_up(size, kLanes); }
};

/// A process, fitted to the nearest of a pool. Lanes past `count` are zero in `weights`.
struct LocalFit {
  std::size_t count = 0;
  std::array<std::uint8_t, kDonors> chosen{};  ///< Places in the pool, the nearest first.
  DonorLanes squares{};                        ///< Their squared distances from the query.
  DonorLanes weights{};                        ///< Of their values in a prediction. They sum to 1.

  // The rest is kept for the gradient.
  DonorLanes present{};
  float mean_square = 0;
  std::vector<DonorLanes> offsets;  ///< By feature, times the root of its weight.
  DonorLanes doubts{};              ///< What guessed cells add to `squares`.
  DonorLanes slopes{};              ///< Of the covariance with the query, against `squares`.
  /// The same two between donors, from the diagonal's Lanes on.
  std::array<DonorLanes, kDonors> pair_squares{};
  std::array<DonorLanes, kDonors> pair_slopes{};
  /// The donors' covariance is Uᵀ D U, with ones on the diagonal of U. This is the rest of U.
  std::array<DonorLanes, kDonors> upper{};
  DonorLanes inverse_pivots{};
  DonorLanes reduced_ones{};  ///< U⁻ᵀ times `present`.
};

}  // namespace kinfill::learn
