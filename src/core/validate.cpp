#include "core/validate.hpp"

#include <algorithm>
#include <cmath>

#include "kinfill/options.hpp"

namespace kinfill {

std::optional<std::size_t> first_unusable(std::span<const double> cells) {
  const auto too_large = [](double cell) { return std::abs(cell) > kMaxMagnitude; };
  double found = 0;
#pragma omp simd reduction(+ : found)
  for (std::size_t i = 0; i < cells.size(); ++i) {  // NOLINT(modernize-loop-convert): for OpenMP.
    found += too_large(cells[i]) ? 1.0 : 0.0;
  }
  if (found == 0) return {};
  return static_cast<std::size_t>(std::ranges::find_if(cells, too_large) - cells.begin());
}

}  // namespace kinfill
