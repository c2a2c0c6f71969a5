#include "io/csv/lines.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "io/csv/splitter.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {
namespace {

bool is_name_like(std::string_view text) {
  constexpr std::size_t kLongestUnit = 4;
  const auto is_in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-';
  };
  return std::ranges::all_of(text, is_in_name) &&
         (text.size() > kLongestUnit || text.find_first_of("0123456789") != std::string_view::npos);
}

bool is_dashes(std::string_view text) {
  return !text.empty() && text.find_first_not_of('-') == std::string_view::npos;
}

Line::Cell make_cell(std::string_view text, const DialectOptions& given) {
  const std::size_t hash = std::hash<std::string_view>{}(text);
  if (is_gap_word(text) || is_bound(text) || std::ranges::count(given.gap_words, text) > 0)
    return {Line::Cell::kGap, text.empty(), 0, hash, is_dashes(text)};
  std::optional<double> number = parse_number(without_flag(text), '.');
  if (!number) number = parse_number(without_flag(text), ',');
  if (number) return {Line::Cell::kNumber, false, *number, hash};
  return {Line::Cell::kText, false, 0, hash, false, is_name_like(text)};
}

/// Removes a record from `rest`. A comment's quotes need not pair up.
std::vector<Field> take_record(Splitter& splitter, std::string_view& rest) {
  try {
    const auto fields = splitter.next(rest);
    return {fields.begin(), fields.end()};
  } catch (const Malformed&) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (!starts_comment(line)) throw;
    rest.remove_prefix(line.size());
    splitter.next(rest);  // The line end.
    return {{line, line}};
  }
}

}  // namespace

bool starts_comment(std::string_view first_cell) {
  return first_cell.find_first_of("#!%@") == 0 && (first_cell == "#" || !is_gap_word(first_cell));
}

std::vector<Line> sample_lines(std::string_view head, bool whole, char separator,
                               const DialectOptions& given) {
  constexpr std::size_t kMostLines = 1000;  // Besides comments.
  constexpr std::size_t kMostCells = 500'000;
  constexpr std::size_t kLongestLabel = 32;
  std::vector<Line> lines;
  Splitter splitter(separator);
  try {
    for (std::size_t cells = 0, others = 0;
         !head.empty() && others < kMostLines && (cells < kMostCells || lines.size() < 3);) {
      const char* start = head.data();
      const std::vector<Field> fields = take_record(splitter, head);
      if (is_empty(fields) || (head.empty() && !whole && !lines.empty())) continue;
      const std::string_view first = fields.front().text;
      const std::string_view label = parse_number(first) ? fields.back().text : first;
      Line& line = lines.emplace_back(Line{{start, head.data()},
                                           {},
                                           std::string(label.substr(0, kLongestLabel)),
                                           starts_comment(first)});
      line.cells.reserve(fields.size());
      for (const Field& field : fields) line.cells.push_back(make_cell(field.text, given));
      cells += fields.size();
      others += line.is_comment ? 0 : 1;
    }
  } catch (const Malformed&) {
    return lines;  // If this is the file's separator, reading the rows will meet the fault again.
  }
  return lines;
}

std::vector<const Line*> without_comments(std::span<const Line> lines) {
  const bool keeps_all = std::ranges::count(lines, false, &Line::is_comment) < 2;
  std::vector<const Line*> kept;
  for (const Line& line : lines) {
    if (keeps_all || !line.is_comment) kept.push_back(&line);
  }
  return kept;
}

std::size_t usual_width(std::span<const Line> lines) {
  std::map<std::size_t, std::size_t> counts;
  std::size_t usual = 0;
  for (const Line* line : without_comments(lines)) {
    if (++counts[line->cells.size()] >= counts[usual]) usual = line->cells.size();
  }
  return usual;
}

}  // namespace kinfill::io::csv
