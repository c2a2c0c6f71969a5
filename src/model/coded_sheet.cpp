#include "model/coded_sheet.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/parallel.hpp"
#include "io/number.hpp"
#include "kinfill/error.hpp"
#include "kinfill/options.hpp"

namespace kinfill::model {

void CodedSheet::set_columns(std::vector<CodedColumn> columns) {
  for (CodedColumn& each : columns) {
    if (!each.limits.empty()) limits_[columns_.size()] = std::move(each.limits);
    columns_.push_back(std::move(each.column));
    dictionaries_.push_back(std::move(each.dictionary));
    precisions_.push_back(each.precision);
  }
  markers_.by_column = Buffer<bits::Word>(columns.size());
}

void CodedSheet::read_limits(RowNumber first, io::ColumnNumbers columns, TableSpan block) const {
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const auto found = limits_.find(columns[j]);
    for (std::size_t i = 0; i < block.rows; ++i)
      block[i][j] = found != limits_.end() ? found->second.at(first + i) : kGap;
  }
}

void CodedSheet::read(RowNumber first, io::ColumnNumbers columns, TableSpan block) const {
  visit({first, first + block.rows}, [&](RowNumber at, TableView rows) {
    parallel_for(rows.rows, columns.size(), [&](std::size_t i) {
      for (std::size_t j = 0; j < columns.size(); ++j) {
        const double cell = rows[i][columns[j]];
        block[at - first + i][j] = is_marked(columns[j], cell) ? kGap : cell;
      }
    });
  });
}

std::vector<std::string> CodedSheet::read_text(Range rows, io::ColumnNumbers columns,
                                               io::Wording /*wording*/) const {
  std::vector<std::string> texts(rows.size() * columns.size());
  visit(rows, [&](RowNumber at, TableView some) {
    parallel_for(some.rows, 8 * columns.size(), [&](std::size_t i) {
      for (std::size_t j = 0; j < columns.size(); ++j) {
        texts[(at - rows.begin + i) * columns.size() + j] =
            text_of(columns[j], some[i][columns[j]]);
      }
    });
  });
  return texts;
}

/// A marker such as -99.9 is compared as the column would have stored it.
bool CodedSheet::is_marked(std::size_t column, double cell) const {
  if (markers_.by_column[column] == 0) return false;
  for (const std::size_t marker : markers_.in(column)) {
    int exponent = 0;
    const double fraction = std::frexp(markers_.values[marker].number, &exponent);
    const int bits = precisions_[column];
    if (std::ldexp(std::nearbyint(std::ldexp(fraction, bits)), exponent - bits) == cell)
      return true;
  }
  return false;
}

std::string CodedSheet::text_of(std::size_t column, double cell) const {
  if (is_gap(cell)) return {};
  if (columns_[column].kind == io::Kind::number) {
    if (columns_[column].beyond_doubles) {
      throw InputError(
          fmt::format("column {} holds integers above 2^53, which are not all distinct as numbers; "
                      "make it text",
                      io::cite(name_of(column))));
    }
    if (is_marked(column, cell)) return {};
    const bool is_single = precisions_[column] == std::numeric_limits<float>::digits;
    return is_single ? fmt::format("{}", static_cast<float>(cell) + 0.0F)
                     : io::format_number(cell + 0.0);
  }
  const std::vector<std::string>& dictionary = dictionaries_[column];
  if (cell < 0 || cell >= static_cast<double>(dictionary.size()) || cell != std::trunc(cell)) {
    throw InputError(
        fmt::format("{}: column {} holds {}, which is not the position of one of its {} levels",
                    label_, io::cite(name_of(column)), cell, dictionary.size()));
  }
  const std::string& text = dictionary[static_cast<std::size_t>(cell)];
  return markers_.match(column, text) ? std::string() : text;
}

MemorySheet::MemorySheet(TableView cells, std::vector<CodedColumn> columns) : cells_(cells) {
  if (columns.size() != cells.columns) {
    throw InputError(fmt::format("the table has {} columns, but {} are described", cells.columns,
                                 columns.size()));
  }
  if (cells.columns > kMaxColumns || cells.rows > kMaxLocalRows) {
    throw InputError(fmt::format("the limits for one process are {} rows and {} columns",
                                 kMaxLocalRows, kMaxColumns));
  }
  label_ = "the table";
  rows_ = cells.rows;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    std::size_t row = 0;
    while (row < cells.rows && is_gap(cells[row][j])) ++row;
    columns[j].column.blank = row == cells.rows && columns[j].column.kind != io::Kind::other;
  }
  set_columns(std::move(columns));
}

}  // namespace kinfill::model
