#include "core/validate.hpp"

#include <algorithm>
#include <atomic>

#include "core/parallel.hpp"

namespace kinfill {

std::optional<std::size_t> first_unusable(std::span<const double> cells) {
  std::atomic<bool> any = false;
  parallel_pieces(cells.size(), kMiB / sizeof(double), [&](Range piece) {
    double found = 0;
#pragma omp simd reduction(+ : found)
    for (std::size_t i = piece.begin; i < piece.end; ++i)
      found += is_unusable(cells[i]) ? 1.0 : 0.0;
    if (found > 0) any = true;
  });
  if (!any) return {};
  return static_cast<std::size_t>(std::ranges::find_if(cells, is_unusable) - cells.begin());
}

}  // namespace kinfill
