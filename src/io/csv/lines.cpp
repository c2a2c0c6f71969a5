#include "io/csv/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/csv/splitter.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {
namespace {

using Cell = Line::Cell;

constexpr std::size_t kMostLines = 1000;
constexpr std::size_t kMostCells = 500'000;
/// Fewer rows than this say little about what is usual in a column.
constexpr std::size_t kManyRows = 20;

Cell classify(std::string_view text, const DialectOptions& given) {
  if (is_gap_word(text) || std::ranges::count(given.gap_words, text) > 0) {
    return {Cell::kGap, text.empty()};
  }
  std::optional<double> number = parse_number(text, '.');
  if (!number) number = parse_number(text, ',');
  return {number ? Cell::kNumber : Cell::kText, false, number.value_or(0)};
}

/// What the lower lines, which are surely rows, hold in one column.
struct Below {
  std::size_t numbers = 0;
  std::size_t texts = 0;
  std::size_t fractions = 0;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  [[nodiscard]] bool numeric() const { return numbers > 0 && numbers >= texts; }
  [[nodiscard]] bool is_far_from(double value) const {
    return numbers >= 4 && std::max(lowest - value, value - highest) > 5 * (highest - lowest);
  }
  [[nodiscard]] bool would_not_hold(double value) const {
    return value < lowest || value > highest ||
           (value == std::floor(value) && 2 * fractions > numbers);
  }
};

std::vector<Below> look_below(std::span<const Line> lines, std::size_t width) {
  std::vector<Below> columns(width);
  for (const Line& line :
       lines.subspan(std::min(lines.size(), std::max<std::size_t>(1, lines.size() / 3)))) {
    for (std::size_t j = 0; j < width && line.cells.size() == width; ++j) {
      const Cell& cell = line.cells[j];
      Below& column = columns[j];
      column.texts += cell.kind == Cell::kText ? 1 : 0;
      if (cell.kind != Cell::kNumber) continue;
      ++column.numbers;
      column.fractions += cell.value != std::floor(cell.value) ? 1 : 0;
      column.lowest = std::min(column.lowest, cell.value);
      column.highest = std::max(column.highest, cell.value);
    }
  }
  return columns;
}

/// What a line has in the columns of numbers. A short one is taken to lack its first cell.
struct Across {
  Across(const Line& line, std::span<const Below> below, bool shifted) {
    for (std::size_t j = 0; j < line.cells.size(); ++j) {
      const Below& column = below[j + (shifted ? 1 : 0)];
      const Cell& cell = line.cells[j];
      if (!column.numeric()) continue;
      texts += cell.kind == Cell::kText ? 1 : 0;
      if (cell.kind != Cell::kNumber) continue;
      numbers.push_back(cell.value);
      strangers += column.would_not_hold(cell.value) ? 1 : 0;
      far += column.is_far_from(cell.value) ? 1 : 0;
      over_fractions += 2 * column.fractions > column.numbers ? 1 : 0;
    }
  }

  [[nodiscard]] bool is_mostly_text() const { return texts > 0 && texts >= numbers.size(); }

  std::size_t texts = 0;
  std::vector<double> numbers;
  std::size_t strangers = 0;
  std::size_t far = 0;
  std::size_t over_fractions = 0;
};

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
  if ((years && strange) || (across.texts > 0 && (positions || strange))) return true;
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

}  // namespace

std::vector<Line> sample_lines(std::string_view head, bool whole, char separator,
                               const DialectOptions& given) {
  std::vector<Line> lines;
  Splitter splitter(separator);
  try {
    for (std::size_t cells = 0;
         !head.empty() && lines.size() < kMostLines && (cells < kMostCells || lines.size() < 3);) {
      const char* start = head.data();
      const auto fields = splitter.next(head);
      if (is_empty(fields) || (head.empty() && !whole && !lines.empty())) continue;
      Line& line = lines.emplace_back(Line{{start, head.data()}, {}});
      for (const Field& field : fields) line.cells.push_back(classify(field.text, given));
      cells += fields.size();
    }
  } catch (const Malformed&) {
    return lines;  // If this is the file's separator, reading the rows will meet the fault again.
  }
  return lines;
}

std::size_t usual_width(std::span<const Line> lines) {
  std::map<std::size_t, std::size_t> counts;
  std::size_t usual = 0;
  for (const Line& line : lines) {
    if (++counts[line.cells.size()] >= counts[usual]) usual = line.cells.size();
  }
  return usual;
}

const Line* find_header(std::span<const Line> lines, std::size_t width, char separator,
                        const Flags& flags) {
  const std::vector<Below> below = look_below(lines, width);
  const bool any_numbers = std::ranges::any_of(below, &Below::numeric);
  const bool last_is_empty = below.back().numbers + below.back().texts == 0;
  const Line* header = nullptr;
  for (const Line& line : lines) {
    // R leaves out the name of its column of row names.
    const bool one_short = line.cells.size() + 1 == width && (width > 2 || separator != ',');
    const bool is_note =
        line.cells.front().kind == Cell::kText && filled(line) <= 2 && filled(line) < width;
    if (line.cells.size() != width && !one_short) {
      if (header != nullptr || line.cells.front().kind != Cell::kText) break;
      continue;
    }
    const Across across(line, below, one_short && !last_is_empty);
    const bool better = header == nullptr || filled(line) > filled(*header);
    if (across.is_mostly_text() || (!any_numbers && (header == nullptr || filled(*header) <= 1))) {
      if (better) header = &line;
    } else if (header == nullptr &&
               numbers_are_names(line, across, lines.size(), below.front().texts > 0, flags)) {
      return &line;
    } else if (!is_note || (header != nullptr && filled(*header) > 2)) {
      break;
    }
  }
  return header;
}

}  // namespace kinfill::io::csv
