#pragma once

#include <cstdint>

namespace kinfill {

/// SplitMix64 streams. The standard distributions differ between libraries; these do not.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : state_(seed) { state_ = next() ^ stream; }

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E37'79B9'7F4A'7C15;
    z = (z ^ z >> 30) * 0xBF58'476D'1CE4'E5B9;
    z = (z ^ z >> 27) * 0x94D0'49BB'1331'11EB;
    return z ^ z >> 31;
  }
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  /// Close to a standard normal: the sum of three uniforms.
  double bell() {
    const double first = uniform();
    const double second = uniform();
    return 2 * (first + second + uniform()) - 3;
  }

 private:
  std::uint64_t state_;
};

}  // namespace kinfill
