#include "io/csv/column_sample.hpp"

namespace kinfill::io::csv {

std::vector<Below> look_below(std::span<const Line> lines, std::size_t width) {
  std::vector<Below> columns(width);
  const bool has_others = without_comments(lines).size() < lines.size();
  for (const Line& line :
       lines.subspan(std::min(lines.size(), std::max<std::size_t>(1, lines.size() / 3)))) {
    for (std::size_t j = 0;
         j < width && line.cells.size() == width && !(line.is_comment && has_others); ++j) {
      const Line::Cell& cell = line.cells[j];
      Below& column = columns[j];
      column.texts += cell.kind == Line::Cell::kText ? 1 : 0;
      column.gaps += cell.kind == Line::Cell::kGap ? 1 : 0;
      if (cell.kind != Line::Cell::kNumber) continue;
      ++column.numbers;
      column.fractions += cell.value != std::floor(cell.value) ? 1 : 0;
      column.lowest = std::min(column.lowest, cell.value);
      column.highest = std::max(column.highest, cell.value);
    }
  }
  return columns;
}

Across::Across(const Line& line, std::span<const Below> below, bool shifted) {
  for (std::size_t j = 0; j < line.cells.size(); ++j) {
    const Below& column = below[j + (shifted ? 1 : 0)];
    const Line::Cell& cell = line.cells[j];
    if (!column.numeric()) continue;
    texts += cell.kind == Line::Cell::kText ? 1 : 0;
    if (cell.kind != Line::Cell::kNumber) continue;
    numbers.push_back(cell.value);
    strangers += column.would_not_hold(cell.value) ? 1 : 0;
    far += column.is_far_from(cell.value) ? 1 : 0;
    over_fractions += 2 * column.fractions > column.numbers ? 1 : 0;
  }
}

}  // namespace kinfill::io::csv
