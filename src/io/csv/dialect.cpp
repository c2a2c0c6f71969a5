#include "io/csv/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "io/csv/annotations.hpp"
#include "io/csv/column_sample.hpp"
#include "io/csv/footer.hpp"
#include "io/csv/header.hpp"

namespace kinfill::io::csv {
namespace {

/// How well a separator makes a table of the text: lines of one width, from the first on, with
/// many cells that are numbers.
double merit_of(std::span<const Line> all) {
  const std::vector<const Line*> lines = without_comments(all);
  const std::size_t width = usual_width(all);
  if (width < 2) return 0;
  double regular = 0;
  double numbers = 0;
  for (const Line* line : lines) {
    if (line->cells.size() != width) continue;
    ++regular;
    numbers += static_cast<double>(
        std::ranges::count(line->cells, Line::Cell::kNumber, &Line::Cell::kind));
  }
  const double regularity = regular / static_cast<double>(lines.size());
  const std::size_t first = lines.front()->cells.size();
  const bool needs_title = first == 1 || (first != width && first + 1 != width);
  return regularity * regularity * (0.02 + numbers / regular / static_cast<double>(width)) *
         (needs_title ? 0.2 : 1);
}

char choose_separator(std::string_view head, bool whole, const DialectOptions& given) {
  struct Candidate {
    char separator;
    double weight;  ///< Commas and spaces turn up in cells far more often than the others.
  };
  constexpr std::array<Candidate, 5> kCandidates{
      {{'\t', 1}, {';', 1}, {'|', 0.9}, {',', 0.8}, {' ', 0.3}}};
  Candidate best{',', 0};
  for (const auto [separator, weight] : kCandidates) {
    if (head.find(separator) == std::string_view::npos) continue;
    const double merit = weight * merit_of(sample_lines(head, whole, separator, given));
    if (merit > best.weight) best = {separator, merit};
  }
  return best.separator;
}

/// Removes what Excel puts before a table, and returns the separator if that names one.
std::optional<char> take_preface(std::string_view& head) {
  if (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  if (!head.starts_with("sep=") || head.find_first_of("\r\n") != 5 || head[4] == '"') return {};
  const char separator = head[4];
  head.remove_prefix(head.substr(5).starts_with("\r\n") ? 7 : 6);
  return separator;
}

bool could_be_names(const Line& line) {
  std::set<double> numbers;
  for (const Line::Cell& cell : line.cells) {
    if (cell.kind == Line::Cell::kNumber && cell.value == std::floor(cell.value))
      numbers.insert(cell.value);
  }
  return line.cells.front().kind == Line::Cell::kText && numbers.size() > 1 &&
         numbers.size() + 1 == line.cells.size();
}

std::vector<std::string> names_in(const Line& header, char separator, std::size_t width,
                                  bool row_names) {
  Splitter splitter(separator);
  std::string_view text = header.text;
  std::vector<std::string> names(row_names ? 1 : 0);
  for (const Field& field : splitter.next(text)) names.emplace_back(field.text);
  if (names.size() > width && names.front() == "#") names.erase(names.begin());
  if (names.front().starts_with("# ")) names.front().erase(0, 2);  // As NumPy writes a header.
  names.resize(width);
  return names;
}

const Line* line_with_names(std::span<const Line> lines, char separator,
                            std::vector<std::string> names) {
  const auto first =
      std::ranges::find(lines, names.size(), [](const Line& line) { return line.cells.size(); });
  if (first == lines.end()) return nullptr;
  std::vector<std::string> found = names_in(*first, separator, names.size(), false);
  std::ranges::sort(found);
  std::ranges::sort(names);
  return found == names ? &*first : nullptr;
}

}  // namespace

Dialect sniff(std::string_view head, bool whole, const DialectOptions& given, const Flags& flags) {
  const char* const start = head.data();
  const std::optional<char> declared = take_preface(head);
  if (whole && given.footer_lines) head.remove_suffix(last_lines(head, *given.footer_lines).size());
  const std::optional<char> known = given.separator ? given.separator : declared;
  Dialect dialect;
  dialect.separator = known ? *known : choose_separator(head, whole, given);
  const std::vector<Line> lines = sample_lines(head, whole, dialect.separator, given);
  if (lines.empty()) {
    Splitter splitter(dialect.separator);
    while (!head.empty()) splitter.next(head);  // It may find a better reason.
    throw Malformed(start, "there is no table in it");
  }

  const auto lines_above = [&](const Line& line) { return count_lines({start, line.text.data()}); };
  std::size_t width = usual_width(lines);
  const Line* header = line_with_names(lines, dialect.separator, given.known_names);
  auto first_row = lines.begin();
  if (given.header_lines) {
    first_row = std::ranges::find_if(
        lines, [&](const Line& line) { return lines_above(line) >= *given.header_lines; });
    if (first_row != lines.end()) width = usual_width({first_row, lines.end()});
    header = choose_header({lines.begin(), first_row}, width);
  } else if (header != nullptr ||
             (header = find_header(lines, width, dialect.separator, flags)) != nullptr) {
    const std::span<const Line> rest(header, lines.data() + lines.size());
    const auto [sure, likely] = find_annotations({lines.data(), header}, rest, width);
    if (likely > sure) {
      throw Malformed(
          rest[likely].text.data(),
          fmt::format("it seems to describe the columns, and not to be a row; if so, add {0} {1}, "
                      "and if it is a row, add {0} {2}",
                      flags.header, lines_above(rest[likely + 1]), lines_above(rest[sure + 1])));
    }
    first_row += header - lines.data() + 1 + static_cast<std::ptrdiff_t>(sure);
  } else {
    first_row = std::ranges::find_if(lines, [&](const Line& line) {
      return line.cells.size() == width ||
             (line.cells.front().kind != Line::Cell::kText && !line.is_comment);
    });
    if (first_row != lines.begin() && (first_row - 1)->is_comment) {
      // Comments above it that have as many cells as a row do so by chance.
      const auto is_row = [&](const Line& line) { return !line.is_comment; };
      if (const auto row = std::find_if(first_row, lines.end(), is_row); row != lines.end())
        first_row = row;
    }
    if (first_row != lines.begin() && (first_row - 1)->cells.size() == 1 && width == 2 && !known &&
        !(first_row - 1)->is_comment && dialect.separator == ',') {
      throw Malformed(
          first_row->text.data(),
          fmt::format("the comma may be a separator or a decimal mark; add {0} , for two "
                      "columns, or {0} ';' for one",
                      flags.separator));
    }
    // Text with more cells than the rows is a header that does not fit them, not a title.
    if (first_row != lines.begin() && (first_row - 1)->cells.size() > width) {
      header = &*(first_row - 1);
      if (!header->text.starts_with("# ")) width = header->cells.size();
    }
  }

  const bool last_is_empty = std::all_of(first_row, lines.end(), [&](const Line& line) {
    return line.cells.size() != width || line.cells.back().empty;
  });
  dialect.has_header = header != nullptr;
  dialect.may_have_header = header == nullptr && !given.header_lines && first_row != lines.end() &&
                            could_be_names(*first_row);
  dialect.names = header == nullptr ? std::vector<std::string>(width)
                                    : names_in(*header, dialect.separator, width,
                                               header->cells.size() + 1 == width && !last_is_empty);
  if (header != nullptr && header->cells.size() <= width &&
      Across(*header, look_below(lines, width), header->cells.size() + 1 == width).texts > 0) {
    std::string_view text = header->text;
    Splitter splitter(dialect.separator);
    const auto fields = splitter.next(text);
    const std::string_view line(fields.front().raw.begin(), fields.back().raw.end());
    dialect.header_bytes = line.size();
    dialect.header_hash = std::hash<std::string_view>()(line);
  }
  const char* first = first_row == lines.end() ? lines.back().text.end() : first_row->text.data();
  if (first_row != lines.begin()) first = (first_row - 1)->text.end();
  dialect.first_row_at = static_cast<std::size_t>(first - start);
  dialect.title_lines = count_lines({start, header != nullptr ? header->text.data() : first});
  if (header != nullptr && header->text.end() < first)
    dialect.annotation_lines = count_lines({header->text.end(), first});
  return dialect;
}

}  // namespace kinfill::io::csv
