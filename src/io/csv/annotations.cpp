#include "io/csv/annotations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <unordered_set>
#include <utility>

#include "io/csv/column_sample.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {
namespace {

/// Compares the lines under a header with the rows further down.
class RowComparison {
 public:
  RowComparison(std::span<const Line> lines, std::size_t width)
      : rest_(lines.subspan(1)), below_(look_below(rest_, width)), width_(width) {
    for (const Line& line : lines) {
      // A word among numbers stands for a gap, wherever else it turns up.
      if (&line != &lines.front() && (!fits(line) || !has_values(line))) continue;
      if (line.cells.size() == width) known_words_.merge(words_in(line));
    }
  }

  /// It has a comment's mark, and the rows do not.
  [[nodiscard]] bool is_comment(const Line& line) const {
    const auto later = std::span(&line + 1, &rest_.back() + 1);
    const auto is_row = [&](const Line& each) { return fits(each) && !each.is_comment; };
    const auto is_marked_row = [&](const Line& each) {
      return each.is_comment && fits(each) && !Across(each, below_).numbers.empty();
    };
    const auto rows = std::span(std::ranges::find_if(later, is_row), later.end());
    return line.is_comment &&
           (!fits(line) || (!rows.empty() && std::ranges::none_of(rows, is_marked_row)));
  }

  /// It has a dash for each unit, or underlines the names, and is not a row of gaps.
  [[nodiscard]] bool is_rule(const Line& line) const {
    const auto has_dashes = [](const Line& each) {
      return std::ranges::any_of(each.cells, &Line::Cell::is_dashes);
    };
    const auto is_blank = [](const Line::Cell& cell) { return cell.is_dashes || cell.empty; };
    const bool rows_have_labels = !below_.front().numeric() && below_.front().gaps == 0;
    return fits(line) && has_dashes(line) && std::ranges::all_of(line.cells, is_blank) &&
           (rows_have_labels || std::none_of(&line + 1, &rest_.back() + 1, has_dashes));
  }

  /// How many different words it has in the columns of numbers, if it has no numbers there, and no
  /// word that a row or the header has.
  [[nodiscard]] std::size_t count_words(const Line& line) const {
    if (!fits(line)) return 0;
    const auto words = words_in(line);
    const bool is_new =
        std::ranges::none_of(words, [&](auto w) { return known_words_.contains(w); });
    return !has_values(line) && is_new ? words.size() : 0;
  }

  /// A line of words may be a row with no answers, if it is labelled as rows are and has gaps too.
  [[nodiscard]] bool may_be_row(const Line& line) const {
    const std::size_t words = Across(line, below_).texts;
    if (below_.front().numeric()) return words == 1 || !Across(line, below_).numbers.empty();
    return has_label(line) && !has_annotation_label(line) &&
           (words == 1 || std::cmp_less(words, std::ranges::count_if(below_, &Below::numeric)));
  }

  /// Its label is a word such as "Class" that no other line has. Many rows may be of "treatment".
  [[nodiscard]] bool has_annotation_label(const Line& line) const {
    return is_annotation_label(line.label) &&
           std::ranges::count(rest_, line.label, &Line::label) == 1;
  }

  /// It has such a label, and its numbers could name classes.
  [[nodiscard]] bool is_labelled(const Line& line) const {
    return has_annotation_label(line) && (has_classes(line) || is_whole_over_fractions(line));
  }

  /// It has nothing in the columns of text after its label, which every row fills, and its numbers
  /// are unlike the rows'.
  [[nodiscard]] bool lacks_descriptions(const Line& line) const {
    if (!fits(line) || !has_label(line)) return false;
    bool has_any = false;
    for (std::size_t j = 1; j < width_ && !below_[j].numeric(); ++j) {
      if (below_[j].gaps >= below_[j].texts) continue;
      if (line.cells[j].kind != Line::Cell::kGap || below_[j].gaps > 0) return false;
      has_any = true;
    }
    return has_any && (is_whole_over_fractions(line) || is_far_smaller(line));
  }

  /// Its numbers are all under a hundredth of their columns' lowest, as ages are over intensities.
  [[nodiscard]] bool is_far_smaller(const Line& line) const {
    if (!fits(line) || !has_label(line)) return false;
    std::size_t smaller = 0;
    for (std::size_t j = 0; j < width_; ++j) {
      const Line::Cell& cell = line.cells[j];
      if (cell.kind != Line::Cell::kNumber || !below_[j].numeric()) continue;
      if (100 * std::abs(cell.value) >= below_[j].lowest) return false;
      smaller += cell.value != 0 ? 1 : 0;
    }
    return smaller >= 3;
  }

  /// It starts as a comment does, but with a number, and has values.
  [[nodiscard]] bool is_numbered(const Line& line) const {
    return line.is_comment && fits(line) && parse_number(line.label.substr(1)) && has_values(line);
  }

  /// It has a few whole numbers, which repeat, and no later line is like that.
  [[nodiscard]] bool stands_out(const Line& line) const {
    constexpr std::size_t kFewestRows = 4;
    const auto later = std::span(&line + 1, &rest_.back() + 1);
    const auto is_whole = [&](const Line& each) { return is_whole_over_fractions(each); };
    const auto rows = std::span(std::ranges::find_if_not(later, is_whole), later.end());
    if (!has_classes(line) || rows.size() < kFewestRows) return false;
    if (is_whole(line)) return std::ranges::none_of(rows, is_whole);
    const Across across(line, below_);
    return across.strangers == across.numbers.size() &&
           std::ranges::none_of(later, [&](const Line& each) { return has_classes(each); });
  }

  [[nodiscard]] bool is_whole_over_fractions(const Line& line) const {
    const std::vector<double> numbers = whole_numbers_in(line);
    return !numbers.empty() && 10 * Across(line, below_).over_fractions >= 9 * numbers.size();
  }

  [[nodiscard]] bool has_only_gaps(const Line& line) const {
    return fits(line) && words_in(line).empty() && Across(line, below_).numbers.empty();
  }

  [[nodiscard]] bool has_label(const Line& line) const {
    return line.cells.front().kind == Line::Cell::kText && !below_.front().numeric();
  }

 private:
  [[nodiscard]] bool fits(const Line& line) const { return line.cells.size() == width_; }

  /// Among several words, a 1 is the unit of a ratio.
  [[nodiscard]] bool has_values(const Line& line) const {
    const std::vector<double> numbers = Across(line, below_).numbers;
    return !numbers.empty() && (std::ranges::count(numbers, 1) < std::ssize(numbers) ||
                                words_in(line).size() <= numbers.size());
  }

  [[nodiscard]] std::unordered_set<std::size_t> words_in(const Line& line) const {
    std::unordered_set<std::size_t> words;
    for (std::size_t j = 0; j < width_; ++j) {
      if (below_[j].numeric() && line.cells[j].kind == Line::Cell::kText)
        words.insert(line.cells[j].hash);
    }
    return words;
  }

  /// Empty unless it has a label, and three or more numbers that are all whole.
  [[nodiscard]] std::vector<double> whole_numbers_in(const Line& line) const {
    if (!fits(line) ||
        (line.cells.front().kind != Line::Cell::kText && !is_annotation_label(line.label)))
      return {};
    std::vector<double> numbers = Across(line, below_).numbers;
    if (numbers.size() < 3 ||
        std::ranges::any_of(numbers, [](double x) { return x != std::floor(x); }))
      numbers.clear();
    return numbers;
  }

  [[nodiscard]] bool has_classes(const Line& line) const {
    const std::vector<double> numbers = whole_numbers_in(line);
    const std::size_t distinct = std::set(numbers.begin(), numbers.end()).size();
    return distinct > 1 && 2 * distinct <= numbers.size();
  }

  std::span<const Line> rest_;
  std::vector<Below> below_;
  std::size_t width_;
  std::unordered_set<std::size_t> known_words_;
};

/// GCT 1.3 says how many there are, in the last of the four sizes on its second line.
std::optional<std::size_t> declared_in(std::span<const Line> title) {
  if (title.size() != 2 || title[0].label != "#1.3" || title[1].cells.size() < 4) return {};
  const Line::Cell& count = title[1].cells[3];
  if (count.kind != Line::Cell::kNumber || count.value < 0 || count.value > 1e6) return {};
  return static_cast<std::size_t>(count.value);
}

}  // namespace

bool is_annotation_label(std::string_view label) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"label", "labels",   "class",     "classes",   "group",     "groups",   "condition", "batch",
       "type",  "category", "treatment", "phenotype", "replicate", "factor",   "order",     "unit",
       "units", "age",      "sex",       "time",      "dose",      "diagnosis"});
  return std::ranges::any_of(kLabels, [&](auto each) { return equal_but_for_case(label, each); });
}

Annotations find_annotations(std::span<const Line> title, std::span<const Line> lines,
                             std::size_t width) {
  constexpr std::size_t kMostBetween = 20;
  if (const auto count = declared_in(title); count && *count < lines.size())
    return {*count, *count};
  if (lines.size() < 3) return {};
  const bool has_title = !title.empty();
  const RowComparison rows(lines, width);
  Annotations found;
  bool has_passed_row = false;
  for (std::size_t i = 1; i + 1 < lines.size() && i <= found.likely + kMostBetween; ++i) {
    const Line& line = lines[i];
    if (has_passed_row) {
      // If a line of classes follows, what seemed a row may be an age or a dose of each column.
      if (2 * i < lines.size() && rows.has_label(line) && rows.count_words(line) > 1)
        found.likely = i;
    } else if ((rows.is_comment(line) && !rows.is_numbered(line)) || rows.is_rule(line) ||
               rows.is_labelled(line) ||
               (rows.count_words(line) > 0 &&
                (has_title || found.sure > 0 || !rows.may_be_row(line))) ||
               (found.sure > 0 && rows.has_annotation_label(line)) ||
               ((has_title || found.sure > 0) && rows.lacks_descriptions(line))) {
      found = {i, i};
    } else if (rows.is_comment(line) || rows.count_words(line) > 0 || rows.stands_out(line) ||
               (found.sure > 0 && rows.is_far_smaller(line))) {
      found.likely = i;
    } else {
      has_passed_row = !rows.is_whole_over_fractions(line) && !rows.has_only_gaps(line);
    }
  }
  return found;
}

}  // namespace kinfill::io::csv
