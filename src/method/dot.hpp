#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace kinfill {

/// In one order for any vector width.
[[nodiscard]] inline double dot(std::span<const double> a, std::span<const double> b) {
  std::array<double, 4> part{};
  std::size_t j = 0;
  for (; j + part.size() <= a.size(); j += part.size()) {
    for (std::size_t i = 0; i < part.size(); ++i) part[i] += a[j + i] * b[j + i];
  }
  for (; j < a.size(); ++j) part[0] += a[j] * b[j];
  return (part[0] + part[2]) + (part[1] + part[3]);
}

}  // namespace kinfill
