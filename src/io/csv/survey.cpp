// The pass over a text file that counts its rows and finds what each column holds.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "core/collectives.hpp"
#include "io/csv/csv_sheet.hpp"
#include "io/number.hpp"

namespace kinfill::io {
namespace {

using csv::Census;

bool is_mostly_numbers(const Census& census) { return 10 * census.texts() <= census.total(); }

/// The decimal mark that all the columns which show one agree on.
std::optional<char> common_mark(std::span<const Census> census) {
  std::set<char> marks;
  for (const Census& column : census) {
    if (const auto mark = column.own_mark(); mark && is_mostly_numbers(column)) marks.insert(*mark);
  }
  return marks.size() == 1 ? std::optional(*marks.begin()) : std::nullopt;
}

/// Where no cell settles it: 1.234 has decimals unless the separator hints at a country where it
/// may not, and 1,234 has none in a file that would not need quotes if it had.
std::optional<char> customary_mark(const Census& census, char separator) {
  const bool settled = (!census.has(csv::kUnsurePoint) || separator != ';') &&
                       (!census.has(csv::kUnsureComma) || separator == ',');
  return settled ? std::optional('.') : std::nullopt;
}

std::string separator_name(char separator) {
  const std::map<char, std::string> names{
      {',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}, {' ', "spaces"}};
  return names.contains(separator) ? names.at(separator) : cite({&separator, 1});
}

void check_width(std::span<const csv::Field> record, std::size_t width, char separator,
                 const Flags& flags) {
  if (record.size() >= width && csv::is_empty(record.subspan(width))) return;
  throw csv::Malformed(
      record.front().raw.data(),
      fmt::format(
          "it has {} field{}, but the table has {} columns, separated by {}; mend or remove "
          "the line, or give {} or {} if the file is misunderstood",
          record.size(), record.size() == 1 ? "" : "s", width, separator_name(separator),
          flags.separator, flags.header));
}

}  // namespace

std::vector<Census> CsvSheet::take_census(Range own, std::span<std::uint64_t> row_counts,
                                          const Tick& tick) {
  std::vector<Census> census(columns_.size());
  std::mutex merging;
  csv::visit_pieces(for_numbers_, label_, pieces_, own, [&](const csv::Passage& passage) {
    tick();
    // A thread counts in a copy of its own, unless the table is too wide for each to have one.
    std::vector<Census> copy(census.size() <= Census::kColumnsAtOnce ? census.size() : 0);
    std::unique_lock lock(merging, std::defer_lock);
    if (copy.empty()) lock.lock();
    const std::span<Census> part = copy.empty() ? census : copy;
    std::uint64_t rows = 0;
    const std::uint64_t empty =
        passage.for_each_row(dialect_.separator, [&](RowNumber /*row*/, Record record) {
          check_width(record, part.size(), dialect_.separator, flags_);
          ++rows;
          for (std::size_t j = 0; j < part.size(); ++j) {
            const std::string_view text = record[j].text;
            if (is_gap_word(text) || markers_.match(j, text)) continue;
            const auto within =
                static_cast<std::uint64_t>(record[j].raw.data() - passage.text.data());
            part[j].add(csv::classify(text), text, passage.piece.bytes.begin + within);
          }
        });
    if (!lock) lock.lock();
    row_counts[passage.number] = rows;
    empty_lines_ += empty;
    for (std::size_t j = 0; j < copy.size(); ++j) census[j].merge(copy[j]);
  });
  return census;
}

void CsvSheet::judge_columns(std::span<const Census> census) {
  /// What to say about a cell, once its line and text are known.
  std::map<std::uint64_t, std::function<void(const std::string& place, std::string_view text)>>
      findings;
  const std::optional<char> common =
      given_.decimal_mark ? given_.decimal_mark : common_mark(census);
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    Column& column = columns_[j];
    const Census& cells = census[j];
    std::optional<char> mark = given_.decimal_mark ? given_.decimal_mark : cells.own_mark();
    if (!mark) mark = common ? common : customary_mark(cells, dialect_.separator);
    marks_.push_back(mark.value_or('.'));
    column.blank = cells.total() == 0;
    column.padded = cells.has(csv::kPadded);
    column.beyond_doubles = cells.has(csv::kHuge);

    const auto object = [&, j](csv::Form form, auto why) {
      findings[cells.first(form)] = [this, j, why](const std::string& place,
                                                   std::string_view text) {
        columns_[j].mixed = true;
        objections_[j] =
            fmt::format("{}: {}: column {} holds {}, {}, or leave the column out with {} {}",
                        label_, place, cite(name_of(j)), cite(text), why(text), flags_.ignore, j);
      };
    };
    const csv::Form contrary = marks_.back() == '.' ? csv::kComma : csv::kPoint;
    if ((j == 0 || columns_[j - 1].kind == Kind::label) && dialect_.has_header &&
        column.name.empty() && !column.blank) {
      column.kind = Kind::label;
    } else if (column.blank && column.name.empty() &&
               (dialect_.has_header || j + 1 == columns_.size())) {
      column.kind = Kind::other;
    } else if (!is_mostly_numbers(cells)) {
      column.kind = Kind::text;
      if (!cells.has_one_text() || cells.texts() == cells.total()) continue;
      findings[cells.first(csv::kText)] = [this, j](const std::string& /*place*/,
                                                    std::string_view text) {
        hints_.push_back(
            {fmt::format("column {} is taken for text only because of {}; if that marks a gap,",
                         cite(name_of(j)), cite(text)),
             shell_word(fmt::format("{}={}", flags_.missing, text))});
      };
    } else if (cells.has(csv::kText)) {
      object(csv::kText, [this](std::string_view text) {
        return fmt::format(
            "but nearly all its cells are numbers; mend the cell, add {} if it marks a gap or "
            "{} N if the first N lines are not rows",
            shell_word(fmt::format("{}={}", flags_.missing, text.substr(0, 60))), flags_.header);
      });
    } else if (cells.has(contrary)) {
      object(contrary, [mark = marks_.back()](std::string_view /*text*/) {
        return fmt::format("but its decimal mark is '{}'; mend the cell", mark);
      });
    } else if (!mark) {
      object(cells.has(csv::kUnsureComma) ? csv::kUnsureComma : csv::kUnsurePoint,
             [this](std::string_view /*text*/) {
               return fmt::format(
                   "which may have decimals or thousands; add {0} point or {0} comma",
                   flags_.decimal);
             });
    }
  }

  for (const auto& [at, report] : findings) {
    const csv::Piece& piece = *std::ranges::partition_point(
        pieces_, [offset = at](const csv::Piece& each) { return each.bytes.end <= offset; });
    const csv::Passage passage{0, piece, for_text_.read(piece.bytes)};
    std::string_view rest = passage.text.substr(at - piece.bytes.begin);
    const std::string place = fmt::format("line {}", passage.line_at(rest.data()));
    report(place, csv::Splitter(dialect_.separator).next(rest).front().text);
  }
}

void CsvSheet::settle(const Collectives& comm, Markers markers, const Tick& tick) {
  markers_ = std::move(markers);
  pieces_ = on_root(comm, [&] {
    return csv::cut_pieces(for_numbers_, label_, dialect_.first_row_at, dialect_.separator, tick);
  });
  std::vector<std::uint64_t> row_counts(pieces_.size());
  std::vector<Census> census = together(comm, [&] {
    return take_census(Range{0, pieces_.size()}.part(comm.rank(), comm.size()), row_counts, tick);
  });
  Census::merge_all(census, comm);
  comm.sum_words(row_counts);
  empty_lines_ = comm.sum(empty_lines_);
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    pieces_[i].rows = {rows_, rows_ + row_counts[i]};
    rows_ += row_counts[i];
    if (pieces_[i].bytes.size() > kMostTextBytes)
      decoded_bytes_ = std::max(decoded_bytes_, pieces_[i].bytes.size());
  }
  for_numbers_.release();
  together(comm, [&] { judge_columns(census); });
  for_text_.release();

  if (dialect_.may_have_header) {
    hints_.push_back({"the first line is taken for a row; if it names the columns,",
                      fmt::format("{} {}", flags_.header, dialect_.title_lines + 1)});
  }
  std::vector<std::string> traits{"separated by " + separator_name(dialect_.separator)};
  for (std::size_t j = 0; j < columns_.size() && traits.size() == 1; ++j) {
    if (columns_[j].kind == Kind::number && marks_[j] == ',')
      traits.emplace_back("with decimal commas");
  }
  if (!dialect_.has_header) traits.emplace_back("with no header");
  remarks_.push_back(fmt::format("Text {}", fmt::join(traits, ", ")));
  const auto kept = [&](std::uint64_t lines, std::string_view which) {
    if (lines > 0)
      remarks_.push_back(fmt::format("Not rows, and left as they are: {} line{} {}", lines,
                                     lines == 1 ? "" : "s", which));
  };
  kept(dialect_.title_lines, "above the table");
  kept(pieces_.empty() ? 0 : pieces_.back().footer.lines, "of totals or notes below it");
  kept(empty_lines_, "with nothing but separators");
}

}  // namespace kinfill::io
