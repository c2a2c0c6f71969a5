#pragma once

#include <cstddef>
#include <cstdint>

namespace kinfill {

inline constexpr std::size_t kMaxColumns = 1'000'000;
inline constexpr std::size_t kMaxNeighbors = 1'000'000;
/// With this bound on every cell, no sum of squared differences overflows.
inline constexpr double kMaxMagnitude = 1e150;

enum class Weights : std::uint8_t {
  uniform,   ///< All donors count alike.
  distance,  ///< Each donor counts in inverse proportion to its distance.
};

/// The unit in which a column's differences are measured. It is taken from the training table.
enum class Scale : std::uint8_t {
  none,
  standard,  ///< Its standard deviation.
  minmax,    ///< Its range.
  robust,    ///< Its interquartile range.
};

/// How the donors' values become a fill.
enum class Aggregate : std::uint8_t { mean, median };

/// Where fills come from.
enum class Strategy : std::uint8_t {
  neighbors,  ///< The k nearest donors, as in scikit-learn.
  // Baselines, with one value for a column.
  mean,
  median,
  most_frequent,
  constant,
  learned,  ///< Donors, under metrics and beside models that are learned from the table.
  // The other classic methods.
  iterative,            ///< scikit-learn's IterativeImputer.
  random_sample,        ///< An observed value of the column.
  end_of_distribution,  ///< The mean plus three sample standard deviations.
};

/// Everything that decides the answer, other than the tables.
struct Options {
  std::size_t neighbors = 5;
  Weights weights = Weights::uniform;
  Scale scale = Scale::none;
  /// The fraction of a query's observed columns that a donor must share, from 0 to 1.
  double min_shared = 0;
  Aggregate aggregate = Aggregate::mean;
  /// The share of each fill, from 0 to 1, that comes from a linear regression on the row's other
  /// columns.
  double regression = 0;
  Strategy strategy = Strategy::neighbors;
  double fill_value = 0;  ///< For Strategy::constant.
  /// For Strategy::learned, which otherwise gives whole fills to a column of whole numbers.
  bool no_round = false;

  bool operator==(const Options&) const = default;
};

/// Which options are left to be chosen by trial.
struct TunedOptions {
  bool neighbors = false;
  bool weights = false;
  bool scale = false;
  bool min_shared = false;
  bool regression = false;

  [[nodiscard]] static constexpr TunedOptions all() { return {true, true, true, true, true}; }
  bool operator==(const TunedOptions&) const = default;
};

/// What a column's cells mean.
enum class Role : std::uint8_t {
  number,
  rounded,   ///< A number whose fills are whole.
  category,  ///< Values that are only equal or not, and are filled by vote.
  group,     ///< Donors come from a row's own group. A table has at most one such column.
};

/// What became of the gaps.
struct Tally {
  std::uint64_t from_donors = 0;
  std::uint64_t from_mean = 0;  ///< Or from a baseline's other value.
  std::uint64_t left_missing = 0;

  [[nodiscard]] std::uint64_t gaps() const { return from_donors + from_mean + left_missing; }

  Tally& operator+=(const Tally& other) {
    from_donors += other.from_donors;
    from_mean += other.from_mean;
    left_missing += other.left_missing;
    return *this;
  }
  bool operator==(const Tally&) const = default;
};

}  // namespace kinfill
