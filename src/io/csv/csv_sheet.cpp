#include "io/csv/csv_sheet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/number.hpp"

namespace kinfill::io {

Range CsvSheet::pieces_of_file(std::size_t file) const {
  const auto first_of = [&](std::size_t each) {
    return static_cast<std::uint64_t>(
        std::ranges::lower_bound(pieces_, each, {}, &csv::Piece::file) - pieces_.begin());
  };
  return {first_of(file), first_of(file + 1)};
}

Range CsvSheet::pieces_with(Range rows) const {
  const auto before = [&](const auto& test) {
    return static_cast<std::uint64_t>(std::ranges::partition_point(pieces_, test) -
                                      pieces_.begin());
  };
  if (rows.empty()) return {};
  return {before([&](const csv::Piece& piece) { return piece.rows.end <= rows.begin; }),
          before([&](const csv::Piece& piece) { return piece.rows.begin < rows.end; })};
}

void CsvSheet::visit_rows(csv::PieceReader& reader, Range rows,
                          const std::function<void(RowNumber, Record)>& visit) const {
  visit_pieces(reader, pieces_with(rows), [&](const csv::Passage& passage) {
    passage.for_each_row(dialect_, [&](RowNumber row, Record record) {
      if (row >= rows.begin && row < rows.end && record.size() >= columns_.size())
        visit(row, record);
    });
  });
  check_unchanged(rows);
}

void CsvSheet::read(RowNumber first, ColumnNumbers columns, TableSpan block) const {
  visit_rows(for_numbers_, {first, first + block.rows}, [&](RowNumber row, Record record) {
    const auto cells = block[row - first];
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const std::size_t column = columns[j];
      const std::string_view text = record[column].text;
      std::optional<double> number = parse_number(text, marks_[column]);
      if (!number && !text.empty()) number = parse_number(without_flag(text), marks_[column]);
      // Whatever else is here is a gap, or the census has objected to it.
      cells[j] = !number || markers_.match(column, *number) || markers_.match(column, text)
                     ? kGap
                     : *number;
    }
  });
}

void CsvSheet::read_limits(RowNumber first, ColumnNumbers columns, TableSpan block) const {
  visit_rows(for_text_, {first, first + block.rows}, [&](RowNumber row, Record record) {
    for (std::size_t j = 0; j < columns.size(); ++j)
      block[row - first][j] = parse_limit(limit_in(record[columns[j]].text), marks_[columns[j]]);
  });
}

std::string CsvSheet::level_in(std::size_t column, std::string_view text) const {
  if (text == "NA" || markers_.match(column, text)) return {};
  if (columns_[column].kind != Kind::number) return std::string(text);
  // Among numbers the other words for a gap can mean nothing else, but "None" can be an answer.
  if (is_gap_word(text) && !equal_but_for_case(text, "None")) return {};
  const std::optional<double> number = parse_number(text, marks_[column]);
  if (number && markers_.match(column, *number)) return {};
  // Codes keep their leading zeros, and long ones their last digits.
  return number && !is_integer(text) ? format_number(*number + 0.0) : std::string(text);
}

std::vector<std::string> CsvSheet::read_text(Range rows, ColumnNumbers columns,
                                             Wording wording) const {
  std::vector<std::string> texts(rows.size() * columns.size());
  visit_rows(for_text_, rows, [&](RowNumber row, Record record) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const std::string_view text = record[columns[j]].text;
      texts[(row - rows.begin) * columns.size() + j] =
          wording == Wording::levels ? level_in(columns[j], text) : std::string(text);
    }
  });
  return texts;
}

Range CsvSheet::take_text_rows(Range& rest, std::size_t columns) const {
  if (rest.empty()) return rest;
  const Range pieces = csv::take_pieces(pieces_, pieces_with(rest), kMostTextBytes);
  Range within{rest.begin, std::min(rest.end, pieces_[pieces.end - 1].rows.end)};
  return rest.take(Sheet::take_text_rows(within, columns).size());
}

std::vector<std::uint64_t> CsvSheet::count_gaps(const Collectives& /*comm*/, ColumnNumbers columns,
                                                const Tick& /*tick*/) const {
  std::vector<std::uint64_t> gaps;
  for (const std::uint32_t column : columns) gaps.push_back(gaps_[column]);
  return gaps;
}

std::string CsvSheet::place_of(RowNumber row) const {
  std::uint64_t line = 0;
  visit_pieces(for_text_, pieces_with({row, row + 1}), [&](const csv::Passage& passage) {
    passage.for_each_row(dialect_, [&](RowNumber each, Record record) {
      if (each == row) line = passage.line_at(record.front().raw.data());
    });
  });
  return parts_.place_in(file_with(row), fmt::format("line {}", line));
}

}  // namespace kinfill::io
