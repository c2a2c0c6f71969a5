#include "io/csv/footer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "io/csv/lines.hpp"
#include "io/csv/splitter.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {
namespace {

/// What would show a record to be no row: a word for a summary, or a comment's mark. Empty if it
/// has neither.
std::string_view sign_of_footer(std::string_view first_cell) {
  constexpr auto kSigns =
      std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "average", "mean",
                                       "source", "note", "notes", "subtotal", "#", "!", "%", "@"});
  const std::string_view start = first_cell.substr(
      0, starts_comment(first_cell) ? 1 : std::min(first_cell.find(':'), first_cell.find(" (")));
  const auto* sign =
      std::ranges::find_if(kSigns, [&](auto each) { return equal_but_for_case(start, each); });
  return sign == kSigns.end() ? std::string_view() : *sign;
}

/// A line with nothing after its first cell may be a row of gaps, unless that reads as a note.
bool reads_as_note(std::string_view text) {
  constexpr std::ptrdiff_t kMostWordsInName = 5;
  return text.starts_with('*') || text.find(": ") != std::string_view::npos ||
         std::ranges::count(text, ' ') >= kMostWordsInName;
}

/// Such a label is too common to start a footer, but may well go on with one.
bool names_statistic(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"sd", "std", "stdev", "se", "sem", "variance", "median", "min", "max", "count", "n"});
  return std::ranges::any_of(kWords, [&](auto each) { return equal_but_for_case(text, each); });
}

/// Follows the latest run of lines that are labelled as summaries, such as "Min" and "Total".
class Summaries {
 public:
  Summaries() = default;

  /// `from_here` is the text from the line on.
  void add_line(std::string_view from_here, bool is_total, bool is_statistic) {
    constexpr std::size_t kMostRowsAfter = 2;
    if (is_total || is_statistic) {
      if (text_.empty() || (!has_total_ && rows_after_ > 0)) *this = {from_here, rows_};
      has_total_ |= is_total;
      return;
    }
    ++rows_;
    if (++rows_after_ > kMostRowsAfter) *this = {{}, rows_};
  }

  /// The text from a run that has a total, if nearly all the rows lie above it.
  [[nodiscard]] std::string_view near_end() const {
    return has_total_ && rows_ > 2 * rows_after_ ? text_ : std::string_view();
  }

 private:
  Summaries(std::string_view text, std::size_t rows) : text_(text), rows_(rows) {}

  std::string_view text_;
  std::size_t rows_ = 0;
  std::size_t rows_after_ = 0;
  bool has_total_ = false;
};

/// Stops at the first of some `last` lines, which only the user can tell from rows.
[[noreturn]] void ask_about(std::string_view last, std::string_view finding, const Flags& flags,
                            std::string_view otherwise) {
  throw Malformed(last.data(), fmt::format("{}; add {} {} if the table ends above it, or else {}",
                                           finding, flags.footer, lines_in(last), otherwise));
}

}  // namespace

std::string_view last_lines(std::string_view text, std::uint64_t count) {
  std::string_view above = text;
  for (; count > 0 && !above.empty(); --count) {
    if (above.ends_with('\n')) above.remove_suffix(1);
    if (above.ends_with('\r')) above.remove_suffix(1);
    above = above.substr(0, above.find_last_of("\r\n") + 1);
  }
  return text.substr(above.size());
}

std::uint64_t lines_in(std::string_view text) {
  const bool has_last_end = text.empty() || text.ends_with('\n') || text.ends_with('\r');
  return count_lines(text) + (has_last_end ? 0 : 1);
}

std::string_view last_statistics(std::string_view text, char separator) {
  constexpr std::uint64_t kMostLines = 8;  // More are rows, whose labels are such by chance.
  Splitter splitter(separator);
  std::string_view run = text.substr(text.size());
  for (bool is_in_run = false; !text.empty();) {
    const std::string_view from_here = text;
    const bool is_statistic = names_statistic(splitter.next(text).front().text);
    if (is_statistic != std::exchange(is_in_run, is_statistic)) run = is_statistic ? from_here : "";
  }
  return lines_in(run) <= kMostLines ? run : "";
}

Footer find_footer(std::string_view text, char separator, std::size_t width, const Flags& flags) {
  Splitter splitter(separator);
  std::set<std::string_view> signs_seen;
  bool rows_read_as_notes = false;
  Footer footer;
  Summaries summaries;
  std::string_view doubtful;  // From the first of the last lines that may be either.
  while (!text.empty()) {
    const std::string_view from_here = text;
    const auto fields = splitter.next(text);
    if (is_empty(fields)) continue;
    const auto is_number = [](const Field& field) { return parse_number(field.text).has_value(); };
    const bool fits = fields.size() >= width && is_empty(fields.subspan(width));
    const std::string_view sign = sign_of_footer(fields.front().text);
    // A sign that an earlier row has is one of the rows' labels.
    const bool is_note = sign.size() == 1
                             ? !fits || (!signs_seen.contains(sign) &&
                                         std::ranges::none_of(fields.subspan(1), is_number))
                             : !sign.empty() && signs_seen.insert(sign).second;
    const bool is_prose = !fits && !is_number(fields.front()) &&
                          (fields.size() == 1 || separator == ' ' || !is_number(fields[1]));
    const std::string_view label = fields.front().text;
    const bool is_bare =
        width > 1 && fits && is_empty(fields.subspan(1)) && !is_number(fields.front());
    const bool goes_on = footer.lines > 0 && (is_prose || is_bare || names_statistic(label));
    const bool starts = is_note || (is_bare && reads_as_note(label) && !rows_read_as_notes);
    if (fits && !is_bare)
      summaries.add_line(from_here, is_note && sign.size() > 1, names_statistic(label));
    if (starts || goes_on) {
      footer = {std::max<std::uint64_t>(footer.bytes, from_here.size()), footer.lines + 1};
    } else if (is_prose) {
      if (doubtful.empty()) doubtful = from_here;
    } else {
      signs_seen.insert(sign);
      rows_read_as_notes |= reads_as_note(label);
      footer = {};
      doubtful = {};
    }
  }
  if (!doubtful.empty())
    ask_about(doubtful, fmt::format("it does not have the table's {} fields", width), flags,
              "mend the line");
  if (summaries.near_end().size() > footer.bytes)
    ask_about(summaries.near_end(), "it seems to sum up the rows", flags,
              fmt::format("{} {}", flags.footer, footer.lines));
  return footer;
}

}  // namespace kinfill::io::csv
