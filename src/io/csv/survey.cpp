// The pass over a text file that counts its rows and finds what each column holds.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "core/collectives.hpp"
#include "core/wording.hpp"
#include "io/csv/csv_sheet.hpp"
#include "io/number.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

using csv::Census;

/// A cell's place is its piece's number times this, plus its offset in that piece.
constexpr std::uint64_t kPlacesPerPiece = std::uint64_t{1} << 32;

bool is_nearly_all_numbers(const Census& census) { return 10 * census.texts() <= census.total(); }

/// The decimal mark that a column's own cells call for, in this text or any before it.
std::optional<char> shown_mark(std::span<const Census> census, std::size_t column,
                               const csv::EarlierText* earlier) {
  const bool is_settled = earlier != nullptr && earlier->columns[column].shown_mark;
  return is_settled ? earlier->columns[column].shown_mark : census[column].own_mark();
}

/// The decimal mark that all the columns which show one agree on.
std::optional<char> common_mark(std::span<const Census> census, const csv::EarlierText* earlier) {
  std::set<char> marks;
  for (std::size_t j = 0; j < census.size(); ++j) {
    if (const auto mark = shown_mark(census, j, earlier); mark && is_nearly_all_numbers(census[j]))
      marks.insert(*mark);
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
          "the line, or give {}, {} or {} if the file is misunderstood",
          record.size(), record.size() == 1 ? "" : "s", width, separator_name(separator),
          flags.separator, flags.header, flags.footer));
}

}  // namespace

std::vector<Census> CsvSheet::take_census(Range own, std::span<std::uint64_t> row_counts,
                                          const Tick& tick) {
  std::vector<Census> census(columns_.size());
  std::mutex merging;
  visit_pieces(for_numbers_, own, [&](const csv::Passage& passage) {
    tick();
    // A thread counts in a copy of its own, unless the table is too wide for each to have one.
    std::vector<Census> copy(census.size() <= Census::kColumnsAtOnce ? census.size() : 0);
    std::unique_lock lock(merging, std::defer_lock);
    if (copy.empty()) lock.lock();
    const std::span<Census> part = copy.empty() ? census : copy;
    std::uint64_t rows = 0;
    const csv::SkippedLines skipped =
        passage.for_each_row(dialect_, [&](RowNumber /*row*/, Record record) {
          check_width(record, part.size(), dialect_.separator, flags_);
          ++rows;
          for (std::size_t j = 0; j < part.size(); ++j) {
            const auto within =
                static_cast<std::uint64_t>(record[j].raw.data() - passage.text.data());
            part[j].add(record[j].text, passage.number * kPlacesPerPiece + within, markers_, j);
          }
        });
    if (!lock) lock.lock();
    row_counts[passage.number] = rows;
    empty_lines_ += skipped.empty;
    repeated_headers_ += skipped.headers;
    for (std::size_t j = 0; j < copy.size(); ++j) census[j].merge(copy[j]);
  });
  return census;
}

std::map<std::uint32_t, csv::MixedCells> CsvSheet::look_at_mixed(const Collectives& comm,
                                                                 std::span<const Census> census,
                                                                 const Tick& tick) {
  // A word among the numbers of more columns than this is in so many that they will name it.
  constexpr std::size_t kMostColumns = 4096;
  std::map<std::uint32_t, csv::MixedCells> mixed;
  for (std::uint32_t j = 0; j < census.size() && mixed.size() < kMostColumns; ++j) {
    if (census[j].numbers() > census[j].flagged() && census[j].has(csv::kText)) mixed[j];
  }
  if (mixed.empty()) return mixed;
  together(comm, [&] {
    std::mutex merging;
    const auto blank = mixed;
    const Range own = Range{0, pieces_.size()}.part(comm.rank(), comm.size());
    visit_pieces(for_text_, own, [&](const csv::Passage& passage) {
      tick();
      auto part = blank;
      passage.for_each_row(dialect_, [&](RowNumber /*row*/, Record record) {
        for (auto& [j, cells] : part) {
          const std::string_view text = j < record.size() ? record[j].text : "";
          if (!is_gap_word(text) && !markers_.match(j, text)) cells.add(text);
        }
      });
      const std::scoped_lock lock(merging);
      for (const auto& [j, cells] : part) mixed[j].merge(cells);
    });
  });
  const auto packed = [&] {
    MessageWriter writer;
    for (const auto& [j, cells] : mixed) cells.save(writer);
    return writer.finish();
  };
  const auto merge = [&](const Bytes& bytes) {
    MessageReader reader(bytes);
    for (auto& [j, cells] : mixed) cells.merge(reader);
  };
  pool(comm, packed, merge);
  return mixed;
}

/// Objects to a column whose decimal mark is not the one that earlier rows were taken to have.
void CsvSheet::keep_to_mark(std::uint32_t column, const Census& cells,
                            csv::EarlierText::Column& earlier) {
  const char mark = marks_[column];
  if (earlier.used_mark.value_or(mark) != mark && !columns_[column].mixed) {
    columns_[column].mixed = true;
    objections_[column] = {
        .finding = fmt::format("{}: column {} turns out to have the decimal mark '{}', but earlier "
                               "rows were taken to have '{}'; add {} {}",
                               label_, cite(name_of(column)), mark, mark == '.' ? ',' : '.',
                               flags_.decimal, mark == '.' ? "point" : "comma"),
        .is_unreadable = true};
  }
  if (cells.own_mark()) earlier.shown_mark = mark;
  if (gaps_[column] > 0 || cells.has(csv::kUnsurePoint) || cells.has(csv::kUnsureComma))
    earlier.used_mark = mark;
}

void CsvSheet::judge_columns(std::span<const Census> census,
                             const std::map<std::uint32_t, csv::MixedCells>& mixed) {
  /// What to say about a cell, once its line and text are known.
  std::map<std::uint64_t, std::function<void(const std::string& place, std::string_view text)>>
      findings;
  csv::EarlierText* const earlier = given_.earlier.get();
  if (earlier != nullptr) earlier->columns.resize(columns_.size());
  const std::optional<char> common =
      given_.decimal_mark ? given_.decimal_mark : common_mark(census, earlier);
  decimals_.has_commas = common == ',';
  // "12 A" may be a seat, so some column must show that its letters are flags: by numbers without
  // them, by decimals, or by gaps such as ":".
  const bool has_flags = std::ranges::any_of(census, [](const Census& cells) {
    return cells.flagged() > 0 && is_nearly_all_numbers(cells) &&
           (cells.flagged() < cells.numbers() || cells.own_mark() ||
            cells.observed(false) > cells.total());
  });
  if (has_flags) remarks_.emplace_back("Flags after numbers are kept, and the numbers used");

  for (std::uint32_t j = 0; j < columns_.size(); ++j) {
    Column& column = columns_[j];
    const Census& cells = census[j];
    std::optional<char> mark =
        given_.decimal_mark ? given_.decimal_mark : shown_mark(census, j, earlier);
    if (!mark) mark = common;
    if (!mark) {
      mark = customary_mark(cells, dialect_.separator);
      decimals_.assumes_point |= mark && is_nearly_all_numbers(cells) &&
                                 (cells.has(csv::kUnsurePoint) || cells.has(csv::kUnsureComma));
    }
    marks_.push_back(mark.value_or('.'));
    column.blank = cells.total() == 0;
    column.padded = cells.has(csv::kPadded);
    column.beyond_doubles = cells.has(csv::kHuge);

    const auto object = [&, j](csv::Form form, Objection objection) {
      columns_[j].mixed = true;
      objections_[j] = std::move(objection);
      findings[cells.first(form)] = [this, j](const std::string& place, std::string_view text) {
        std::string& finding = objections_[j].finding;
        finding =
            fmt::format("{}: column {} holds {}{}", place, cite(name_of(j)), cite(text), finding);
      };
    };
    const csv::MixedCells* others = mixed.contains(j) ? &mixed.at(j) : nullptr;
    const bool has_numbers = cells.numbers() > (has_flags ? 0 : cells.flagged());
    const bool is_of_numbers = others != nullptr ? others->is_of_numbers(cells)
                               : column.blank    ? !cells.has(csv::kStars)
                                                 : has_numbers && is_nearly_all_numbers(cells);
    const csv::Form contrary = marks_.back() == '.' ? csv::kComma : csv::kPoint;
    if ((j == 0 || columns_[j - 1].kind == Kind::label) && dialect_.has_header &&
        column.name.empty() && !column.blank) {
      column.kind = Kind::label;
    } else if (column.blank && column.name.empty() &&
               (dialect_.has_header || j + 1 == columns_.size())) {
      column.kind = Kind::other;
    } else if (!is_of_numbers) {
      column.kind = Kind::text;
      if (others != nullptr && 2 * cells.texts() <= cells.total()) {
        remarks_.push_back(
            fmt::format("Column {} is mostly numbers, but is taken for text, as it has {}",
                        cite(name_of(j)), others->cite_others()));
      }
    } else if (cells.has(csv::kText)) {
      const bool has_one = others == nullptr || cells.texts() + cells.bounds() == 1;
      object(csv::kText,
             {fmt::format(" among numbers{}", has_one ? "" : "; in all, " + others->cite_others()),
              others == nullptr ? std::vector<std::string>() : others->gap_words(), false,
              others != nullptr && others->has_limits()});
    } else if (cells.has(contrary)) {
      object(contrary, {fmt::format(", but its decimal mark is '{}'", marks_.back())});
    } else if (!mark) {
      object(cells.has(csv::kUnsureComma) ? csv::kUnsureComma : csv::kUnsurePoint,
             {.finding = fmt::format(", which may have decimals or thousands; add {0} point or {0} "
                                     "comma, or leave the column out with {1} {2}",
                                     flags_.decimal, flags_.ignore, j),
              .is_unreadable = true});
    }
    gaps_.push_back(rows_ - cells.observed(column.kind == Kind::number));
    if (earlier != nullptr && column.kind == Kind::number)
      keep_to_mark(j, cells, earlier->columns[j]);
  }

  for (const auto& [at, report] : findings) {
    const csv::Piece& piece = pieces_[at / kPlacesPerPiece];
    const csv::Passage passage{0, piece, for_text_.open(piece.file).read(piece.bytes)};
    std::string_view rest = passage.text.substr(at % kPlacesPerPiece);
    const std::string place =
        fmt::format("{}: line {}", parts_.label_of(piece.file), passage.line_at(rest.data()));
    report(place, csv::Splitter(dialect_.separator).next(rest).front().text);
  }
}

void CsvSheet::settle(const Collectives& comm, Markers markers, const Tick& tick) {
  markers_ = std::move(markers);
  parts_.folder ? cut_folder(comm, tick) : cut_lone_file(comm, tick);
  std::vector<std::uint64_t> row_counts(pieces_.size());
  std::vector<Census> census = together(comm, [&] {
    return take_census(Range{0, pieces_.size()}.part(comm.rank(), comm.size()), row_counts, tick);
  });
  Census::merge_all(census, comm);
  comm.sum_words(row_counts);
  empty_lines_ = comm.sum(empty_lines_);
  repeated_headers_ = comm.sum(repeated_headers_);
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    pieces_[i].rows = {rows_, rows_ + row_counts[i]};
    rows_ += row_counts[i];
    if (pieces_[i].bytes.size() > kMostTextBytes)
      decoded_bytes_ = std::max(decoded_bytes_, pieces_[i].bytes.size());
  }
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const std::size_t next = pieces_of_file(file).end;
    file_ends_.push_back(next < pieces_.size() ? pieces_[next].rows.begin : rows_);
  }
  for_numbers_.release();
  const auto mixed = look_at_mixed(comm, census, tick);
  together(comm, [&] { judge_columns(census, mixed); });
  for_text_.release();
  describe_layout();
}

void CsvSheet::describe_layout() {
  if (dialect_.may_have_header) {
    hints_.push_back({"the first line is taken for a row; if it names the columns,",
                      fmt::format("{} {}", flags_.header, dialect_.title_lines + 1)});
  }
  std::vector<std::string> traits{"separated by " + separator_name(dialect_.separator)};
  for (std::size_t j = 0; j < columns_.size() && traits.size() == 1; ++j) {
    if (columns_[j].kind == Kind::number && marks_[j] == ',')
      traits.emplace_back("with decimal commas");
  }
  if (parts_.folder) traits.push_back("in " + counted(files_.size(), "file"));
  if (!dialect_.has_header) traits.emplace_back("with no header");
  remarks_.insert(remarks_.begin(), fmt::format("Text {}", fmt::join(traits, ", ")));
  const auto kept = [&](std::uint64_t lines, std::string_view which) {
    if (lines > 0)
      remarks_.push_back(fmt::format("Not rows, and left as they are: {} line{} {}", lines,
                                     lines == 1 ? "" : "s", which));
  };
  kept(dialect_.title_lines, "above the table");
  kept(dialect_.annotation_lines, "under the header");
  std::uint64_t footer_lines = 0;
  for (const csv::Piece& piece : pieces_) footer_lines += piece.footer.lines;
  kept(footer_lines, "of totals or notes below it");
  kept(repeated_headers_, "with the header again");
  kept(empty_lines_, "with nothing but separators");
}

}  // namespace kinfill::io
