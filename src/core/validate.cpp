#include "core/validate.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/parallel.hpp"
#include "kinfill/options.hpp"

namespace kinfill {

std::optional<std::size_t> first_unusable(std::span<const double> cells) {
  const auto too_large = [](double cell) { return std::abs(cell) > kMaxMagnitude; };
  std::atomic<bool> any = false;
  parallel_pieces(cells.size(), kMiB / sizeof(double), [&](Range piece) {
    double found = 0;
#pragma omp simd reduction(+ : found)
    for (std::size_t i = piece.begin; i < piece.end; ++i) found += too_large(cells[i]) ? 1.0 : 0.0;
    if (found > 0) any = true;
  });
  if (!any) return {};
  return static_cast<std::size_t>(std::ranges::find_if(cells, too_large) - cells.begin());
}

}  // namespace kinfill
