#include "stats/exact_sum.hpp"

#include <algorithm>
#include <cmath>

namespace kinfill {

void ExactSum::carry() {
  for (std::size_t i = 0; i + 1 < kDigits; ++i) {
    digits_[i + 1] += digits_[i] >> kDigitBits;
    digits_[i] &= static_cast<std::int64_t>(kDigitMask);
  }
}

void ExactSum::merge(const ExactSum& other) {
  for (std::size_t i = 0; i < kDigits; ++i) digits_[i] += other.digits_[i];
  count_ += other.count_;
  carry();
}

double ExactSum::mean() const {
  if (count_ == 0) return kGap;
  ExactSum magnitude = *this;
  magnitude.carry();
  const bool negative = magnitude.digits_.back() < 0;
  if (negative) {
    for (std::int64_t& digit : magnitude.digits_) digit = -digit;
    magnitude.carry();
  }

  // Long division, until the quotient has bits to spare or one digit below the unit.
  __extension__ using Wide = unsigned __int128;
  const auto divisor = static_cast<Wide>(count_);
  Wide quotient = 0;
  Wide remainder = 0;
  int place = kDigits;
  while (place > 0 && magnitude.digits_[static_cast<std::size_t>(place - 1)] == 0) --place;
  while (place > -1 && quotient >> 64 == 0) {
    --place;
    const auto digit = place < 0 ? 0 : magnitude.digits_[static_cast<std::size_t>(place)];
    remainder = remainder << kDigitBits | static_cast<Wide>(digit);
    quotient = quotient << kDigitBits | remainder / divisor;
    remainder %= divisor;
  }
  const auto unused = std::span(magnitude.digits_).first(std::max(place, 0));
  if (remainder != 0 || std::ranges::any_of(unused, [](auto digit) { return digit != 0; })) {
    quotient |= 1;  // Breaks a false tie.
  }

  // Round once, to even: to 53 bits, or to the unit if the mean is subnormal.
  int dropped = place < 0 ? kDigitBits : 0;
  while (quotient >> dropped >> 53 != 0) ++dropped;
  const Wide half = Wide{1} << dropped >> 1;
  const Wide rounded = (quotient + half - 1 + (quotient >> dropped & 1)) >> dropped;
  const double mean =
      std::ldexp(static_cast<double>(rounded), kUnitExponent + place * kDigitBits + dropped);
  return negative ? -mean : mean;
}

}  // namespace kinfill
