#include "table/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "kinfill/error.hpp"
#include "kinfill/options.hpp"
#include "table/parallel.hpp"

namespace kinfill {

void check_cells(TableView block, RowNumber first_row, std::string_view name) {
  const auto cells = block.cells();
  const auto too_large = [](double cell) { return std::abs(cell) > kMaxMagnitude; };
  std::atomic<bool> found = false;
  parallel_pieces(cells.size(), std::size_t{1} << 16, [&](Range piece) {
    if (std::ranges::any_of(cells.subspan(piece.begin, piece.size()), too_large)) found = true;
  });
  if (!found) return;

  const auto at = static_cast<std::size_t>(std::ranges::find_if(cells, too_large) - cells.begin());
  throw InputError(fmt::format(
      "{}: row {}, column {} holds {}, but a value must be finite and at most {} in size; "
      "make it NaN if it marks a gap, or rescale the column",
      name, first_row + at / block.columns, at % block.columns, cells[at], kMaxMagnitude));
}

}  // namespace kinfill
