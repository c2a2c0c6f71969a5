#include "schema/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/validate.hpp"
#include "io/number.hpp"
#include "kinfill/error.hpp"
#include "kinfill/options.hpp"

namespace kinfill::schema {
namespace {

double cell_for(const Levels& levels, Role role, const std::string& level) {
  if (role == Role::group) return levels.code_of(level);  // Rows that lack one make a group.
  return level.empty() ? kGap : category_cell(levels.code_of(level));
}

std::string level_of(double cell) { return is_gap(cell) ? "" : io::format_number(cell + 0.0); }

}  // namespace

Source::Source(const io::Sheet& sheet, const Features& features, std::vector<std::uint32_t> columns,
               bool transposed, std::vector<std::uint32_t> rows)
    : sheet_(sheet),
      features_(features),
      columns_(std::move(columns)),
      transposed_(transposed),
      rows_(std::move(rows)) {}

void Source::visit_transposed(
    Range samples, const std::function<void(std::uint32_t, std::span<const double>)>& visit) const {
  if (samples.empty()) return;
  constexpr std::uint32_t kUnused = ~0U;
  std::vector<std::uint32_t> feature_of(sheet_.rows(), kUnused);
  for (std::uint32_t feature = 0; feature < rows_.size(); ++feature)
    feature_of[rows_[feature]] = feature;
  const std::uint64_t at_once = fit_count(8 * kMiB, samples.size() * sizeof(double));
  Table buffer(std::min(at_once, sheet_.rows()), samples.size());
  for (Range rest{0, sheet_.rows()}; !rest.empty();) {
    const Range strip = io::take_rows(sheet_.band(), rest, at_once);
    sheet_.read(strip.begin, sheet_columns().subspan(samples.begin, samples.size()),
                buffer.span().slice(0, strip.size()));
    for (std::size_t i = 0; i < strip.size(); ++i) {
      if (feature_of[strip.begin + i] != kUnused)
        visit(feature_of[strip.begin + i], buffer.view()[i]);
    }
  }
}

void Source::visit_levels(
    Range rows,
    const std::function<void(RowNumber, std::uint32_t, const std::string&)>& visit) const {
  if (features_.levels.empty()) return;
  if (transposed_) {
    return visit_transposed(rows, [&](std::uint32_t feature, std::span<const double> cells) {
      for (std::size_t i = 0; i < cells.size() && !is_number(features_.roles[feature]); ++i) {
        visit(rows.begin + i, feature, level_of(cells[i]));
      }
    });
  }
  std::vector<std::uint32_t> columns;
  for (const auto& [feature, levels] : features_.levels) columns.push_back(columns_[feature]);
  while (!rows.empty()) {
    const Range some = sheet_.take_text_rows(rows, columns.size());
    const std::vector<std::string> texts = sheet_.read_text(some, columns, io::Wording::levels);
    auto text = texts.begin();
    for (RowNumber row = some.begin; row < some.end; ++row) {
      for (const auto& [feature, levels] : features_.levels) visit(row, feature, *text++);
    }
  }
}

void Source::read(RowNumber first, TableSpan block) const {
  const Range rows{first, first + block.rows};
  if (transposed_) {
    return visit_transposed(rows, [&](std::uint32_t feature, std::span<const double> cells) {
      const Role role = features_.roles[feature];
      for (std::size_t i = 0; i < cells.size(); ++i) {
        block[i][feature] = is_number(role)
                                ? cells[i]
                                : cell_for(features_.levels.at(feature), role, level_of(cells[i]));
      }
    });
  }
  if (features_.levels.empty()) {
    sheet_.read(first, columns_, block);
  } else {
    // The numbers are read to the front of the block, and then spread out from the back.
    std::vector<std::uint32_t> numbers;
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (is_number(features_.roles[j])) numbers.push_back(columns_[j]);
    }
    sheet_.read(first, numbers, {block.data, block.rows, numbers.size()});
    const double* packed = block.data + block.rows * numbers.size();
    for (std::size_t row = block.rows; row-- > 0;) {
      for (std::size_t j = block.columns; j-- > 0;) {
        if (is_number(features_.roles[j])) block[row][j] = *--packed;
      }
    }
  }
  visit_levels(rows, [&](RowNumber row, std::uint32_t feature, const std::string& level) {
    block[row - first][feature] =
        cell_for(features_.levels.at(feature), features_.roles[feature], level);
  });
}

void Source::read_blocks(Range rows, const std::function<void(RowNumber, TableSpan)>& visit) const {
  const std::uint64_t at_once = fit_count(64 * kMiB, columns() * sizeof(double) + 32);
  Table buffer(std::min(at_once, rows.size()), columns());
  while (!rows.empty() && columns() > 0) {
    const Range some = take_rows(rows, at_once);
    read(some.begin, buffer.span().slice(0, some.size()));
    visit(some.begin, buffer.span().slice(0, some.size()));
  }
}

Names Source::compared_names() const {
  Names names;
  names.reserve(columns());
  for (std::size_t j = 0; j < columns(); ++j) {
    if (features_.roles[j] != Role::group) names.push_back(name_of(j));
  }
  return names;
}

std::string Source::describe(const UnusableCells::Cell& cell) const {
  const std::size_t column = columns_[transposed_ ? cell.row : cell.feature];
  return fmt::format(
      "{}: {}, column {} holds {}, but a value must be finite and at most {} in size",
      sheet_.label(), sheet_.place_of(transposed_ ? rows_[cell.feature] : cell.row),
      sheet_.columns()[column].name.empty() ? std::to_string(column)
                                            : io::cite(sheet_.name_of(column)),
      cell.value, kMaxMagnitude);
}

void Source::check_cells(RowNumber first, TableView block) const {
  const std::optional<std::size_t> at = first_unusable(block.cells());
  if (!at) return;
  const double cell = block.cells()[*at];
  throw InputError(
      fmt::format("{}; add --missing={} if it marks a gap, or else {}",
                  describe({cell, first + *at / block.columns, *at % block.columns}), cell,
                  std::isinf(cell) ? "leave the column out with --ignore" : "rescale the column"));
}

}  // namespace kinfill::schema
