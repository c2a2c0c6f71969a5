#include "table/validate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kinfill/error.hpp"
#include "kinfill/options.hpp"

namespace kinfill {

namespace {

bool too_large(double cell) { return std::abs(cell) > kMaxMagnitude; }

}  // namespace

bool usable(std::span<const double> cells) {
  double found = 0;
#pragma omp simd reduction(+ : found)
  for (std::size_t i = 0; i < cells.size(); ++i) {  // NOLINT(modernize-loop-convert): for OpenMP.
    found += too_large(cells[i]) ? 1.0 : 0.0;
  }
  return found == 0;
}

void check_cells(TableView block, RowNumber first_row, std::string_view name) {
  const auto cells = block.cells();
  if (usable(cells)) return;
  const auto at = static_cast<std::size_t>(std::ranges::find_if(cells, too_large) - cells.begin());
  throw InputError(fmt::format(
      "{}: row {}, column {} holds {}, but a value must be finite and at most {} in size; "
      "make it NaN if it marks a gap, or rescale the column",
      name, first_row + at / block.columns, at % block.columns, cells[at], kMaxMagnitude));
}

}  // namespace kinfill
