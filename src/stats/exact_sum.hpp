#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/table.hpp"

namespace kinfill {

/// A sum of doubles with no rounding, and so the same in any order and under any split.
///
/// It is a fixed-point number in units of the least subnormal, with 32-bit digits in 64-bit words.
/// Once carried, sums may be added word by word, as an MPI reduction does.
class ExactSum {
 public:
  /// The most values that may be added before a `merge` into another sum.
  static constexpr std::size_t kMaxAdds = std::size_t{1} << 30;

  /// `cell` is at most kMaxMagnitude in size. A gap adds nothing and is not counted.
  void add(double cell) {
    const std::uint64_t observed = is_gap(cell) ? 0 : 1;
    const std::uint64_t raw = std::bit_cast<std::uint64_t>(cell) * observed;
    const std::uint64_t exponent = raw >> 52 & 0x7FF;
    const std::uint64_t normal = exponent != 0 ? 1 : 0;
    const std::uint64_t mantissa = (raw & ((std::uint64_t{1} << 52) - 1)) | normal << 52;
    const std::uint64_t digit = (exponent - normal) / kDigitBits;
    const std::uint64_t shift = (exponent - normal) % kDigitBits;
    const std::uint64_t upper = mantissa >> (kDigitBits - shift);
    const std::int64_t sign = std::bit_cast<std::int64_t>(raw) >> 63 | 1;
    digits_[digit] += sign * static_cast<std::int64_t>(mantissa << shift & kDigitMask);
    digits_[digit + 1] += sign * static_cast<std::int64_t>(upper & kDigitMask);
    digits_[digit + 2] += sign * static_cast<std::int64_t>(upper >> kDigitBits);
    count_ += static_cast<std::int64_t>(observed);
  }

  /// Adds `other` and carries.
  void merge(const ExactSum& other);

  /// The correctly rounded mean, or NaN if nothing was added.
  [[nodiscard]] double mean() const;

 private:
  static constexpr int kDigitBits = 32;
  static constexpr std::uint64_t kDigitMask = 0xFFFF'FFFF;
  static constexpr int kUnitExponent = -1074;
  /// Room for 2^64 values below 2^499, which is just above kMaxMagnitude.
  static constexpr std::size_t kDigits = (-kUnitExponent + 499 + 64) / kDigitBits + 1;

  /// Brings every digit but the top one, which keeps the sign, into [0, 2^32).
  void carry();

  std::array<std::int64_t, kDigits> digits_{};
  std::int64_t count_ = 0;
};

}  // namespace kinfill
