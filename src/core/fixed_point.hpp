#pragma once

#include <cstdint>

namespace kinfill {

/// Numbers as words with `kBits` after the point, in two's complement. Their sums are the same in
/// any order, so threads and ranks can add them as they come. The caller keeps them in range.
template <int kBits>
struct FixedPoint {
  static constexpr double kOne = static_cast<double>(std::uint64_t{1} << kBits);

  [[nodiscard]] static std::uint64_t word(double value) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(value * kOne));
  }
  [[nodiscard]] static double value(std::uint64_t word) {
    return static_cast<double>(static_cast<std::int64_t>(word)) / kOne;
  }
};

}  // namespace kinfill
