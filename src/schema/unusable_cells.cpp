#include "schema/unusable_cells.hpp"

#include <algorithm>
#include <utility>

#include "core/validate.hpp"

namespace kinfill::schema {

void blank_unusable(TableSpan block) { std::ranges::replace_if(block.cells(), is_unusable, kGap); }

void UnusableCells::take_from(RowNumber first, TableSpan block) {
  const std::span<double> cells = block.cells();
  for (std::size_t at = first_unusable(cells).value_or(cells.size()); at < cells.size(); ++at) {
    if (is_unusable(cells[at]))
      note({std::exchange(cells[at], kGap), first + at / block.columns, at % block.columns});
  }
}

void UnusableCells::merge_all(const Collectives& comm) {
  const std::vector<Cell> own = std::exchange(firsts_, {});
  for (const Cell& cell : comm.concatenate(std::span(own))) note(cell);
}

void UnusableCells::note(const Cell& cell) {
  if (firsts_.size() <= kMostCodes && std::ranges::count(firsts_, cell.value, &Cell::value) == 0)
    firsts_.push_back(cell);
}

}  // namespace kinfill::schema
