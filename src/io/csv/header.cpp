#include "io/csv/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "io/csv/annotations.hpp"
#include "io/csv/column_sample.hpp"
#include "io/csv/splitter.hpp"

namespace kinfill::io::csv {
namespace {

using Cell = Line::Cell;

/// Fewer rows than this say little about what is usual in a column.
constexpr std::size_t kManyRows = 20;

std::size_t filled(const Line& line) {
  return static_cast<std::size_t>(std::ranges::count(line.cells, false, &Cell::empty));
}

/// Whether a line of numbers is a header all the same: positions, years, wavelengths.
bool numbers_are_names(const Line& line, const Across& across, std::size_t rows, bool over_labels,
                       const Flags& flags) {
  std::vector<double> numbers = across.numbers;
  const bool ordered =
      std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater());
  const bool rising = std::ranges::is_sorted(numbers);
  std::ranges::sort(numbers);
  if (numbers.size() < 2 || std::ranges::adjacent_find(numbers) != numbers.end()) return false;

  const bool whole = std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); });
  const bool positions = whole && rising && numbers.front() == 0 &&
                         numbers.back() == static_cast<double>(numbers.size() - 1);
  const bool years = whole && numbers.front() >= 1800 && numbers.back() <= 2200;
  const bool strange = 2 * across.strangers > numbers.size();
  const bool no_corner = line.cells.front().empty;
  if (positions && (no_corner || 2 * across.over_fractions > numbers.size())) return true;
  const bool in_even_steps =
      ordered && numbers.size() > 2 &&
      std::ranges::adjacent_find(numbers, [step = numbers[1] - numbers[0]](double a, double b) {
        return b - a != step;
      }) == numbers.end();
  if ((years && (strange || (in_even_steps && over_labels))) ||
      (across.texts > 0 && (positions || strange || years)))
    return true;
  if (no_corner && over_labels && (whole || strange)) return true;

  const bool unusual = across.strangers == numbers.size() || (positions && numbers.size() > 2) ||
                       (strange && numbers.size() > 4);
  if (across.far < numbers.size() && !(rows >= kManyRows && ordered && unusual)) return false;
  throw Malformed(
      line.text.data(),
      fmt::format("these numbers may be the names of the columns or a row of the table; "
                  "add {} N, where N lines lie above the first row (0 for none)",
                  flags.header));
}

/// Whether `line` has a better claim to name the columns than an earlier one. Other things being
/// equal, the nearer to the rows wins, unless it looks like units or describes them.
bool is_better_header(const Line& line, const Line* earlier, std::size_t width) {
  if (earlier == nullptr) return true;
  const auto merits = [&](const Line& each) {
    std::set<std::size_t> distinct;
    for (const Cell& cell : each.cells) {
      if (cell.kind != Cell::kGap) distinct.insert(cell.hash);
    }
    const bool may_be_names = !is_annotation_label(each.label) &&
                              std::ranges::count(each.cells, Cell::kNumber, &Cell::kind) == 0;
    return std::tuple(2 * filled(each) > width, !each.is_comment, std::min(filled(each), width),
                      distinct.size(),
                      may_be_names ? std::ranges::count(each.cells, true, &Cell::is_name_like) : 0);
  };
  const auto own = merits(line);
  return std::get<4>(own) > 0 ? own >= merits(*earlier) : own > merits(*earlier);
}

}  // namespace

const Line* choose_header(std::span<const Line> above, std::size_t width) {
  const Line* header = nullptr;
  for (const Line& line : above) {
    if (line.cells.size() + 1 >= width && is_better_header(line, header, width)) header = &line;
  }
  return header;
}

const Line* find_header(std::span<const Line> lines, std::size_t width, char separator,
                        const Flags& flags) {
  constexpr std::size_t kMostSizes = 4;
  const std::vector<Below> below = look_below(lines, width);
  const bool any_numbers = std::ranges::any_of(below, &Below::numeric);
  const bool last_is_empty = below.back().numbers + below.back().texts == 0;
  const Line* header = nullptr;
  for (const Line& line : lines) {
    const bool is_in_title = header == nullptr || header->is_comment || filled(*header) <= 2;
    // Under a comment, a format may give the table's size.
    const bool gives_size =
        is_in_title && &line == &lines.front() + 1 && lines.front().is_comment &&
        filled(lines.front()) == 1 && filled(line) <= kMostSizes && &line != &lines.back() &&
        (&line)[1].cells.size() == width && Across((&line)[1], below).is_mostly_text();
    // R leaves out the name of its column of row names.
    const bool one_short = line.cells.size() + 1 == width && (width > 2 || separator != ',');
    if (gives_size) continue;
    if (line.cells.size() != width && (!one_short || line.is_comment)) {
      if (header != nullptr && header->is_comment) header = nullptr;  // It fitted by chance.
      if (line.is_comment) continue;
      if (header != nullptr || line.cells.front().kind != Cell::kText) break;
      continue;
    }
    const Across across(line, below, one_short && !last_is_empty);
    const bool is_note =
        line.cells.front().kind == Cell::kText && filled(line) <= 2 && filled(line) < width;
    if (across.is_mostly_text() || (!any_numbers && (header == nullptr || filled(*header) <= 1))) {
      if (is_better_header(line, header, width)) header = &line;
    } else if (header == nullptr &&
               numbers_are_names(line, across, lines.size(), below.front().texts > 0, flags)) {
      return &line;
    } else if (!(is_note || line.is_comment) || !is_in_title) {
      break;
    }
  }
  return header;
}

}  // namespace kinfill::io::csv
