#include "io/views.hpp"

#include <algorithm>
#include <stdexcept>

#include "io/number.hpp"

namespace kinfill::io {

View::View(const Sheet& source, const Fills& fills) : source_(source), fills_(fills) {
  label_ = source.label();
  rows_ = source.rows();
  columns_.assign(source.columns().begin(), source.columns().end());
}

void View::for_each_fill(Range rows, ColumnNumbers columns,
                         const std::function<void(std::size_t, std::size_t, double)>& put) const {
  std::vector<std::pair<std::size_t, std::size_t>> targets;  // With their places in `columns`.
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const auto found =
        std::ranges::lower_bound(fills_.targets, columns[j], {}, &Fills::Target::column);
    if (found != fills_.targets.end() && found->column == columns[j]) {
      targets.emplace_back(found - fills_.targets.begin(), j);
    }
  }
  if (targets.empty()) return;
  const Table block = fills_.read(rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto& [target, j] : targets) {
      const double fill = block.view()[row][target];
      if (!is_gap(fill)) put(row * columns.size() + j, target, fill);
    }
  }
}

FilledView::FilledView(const Sheet& source, const Fills& fills) : View(source, fills) {
  // A column that numbers would not hold whole goes as text.
  for (std::uint32_t j = 0; j < columns_.size(); ++j) {
    Column& column = columns_[j];
    const bool is_code =
        column.padded && !std::ranges::binary_search(fills.targets, j, {}, &Fills::Target::column);
    if (column.kind == Kind::number && (is_code || column.beyond_doubles || column.mixed))
      column.kind = Kind::text;
  }
  for (const Fills::Target& target : fills.targets) {
    if (target.levels != nullptr && !std::ranges::all_of(*target.levels, [](const auto& level) {
          return parse_number(level).has_value();
        })) {
      columns_[target.column].kind = Kind::text;
    }
  }
}

void FilledView::read(RowNumber first, ColumnNumbers columns, TableSpan block) const {
  source_.read(first, columns, block);
  for_each_fill({first, first + block.rows}, columns,
                [&](std::size_t at, std::size_t target, double fill) {
                  block.data[at] = fills_.targets[target].levels == nullptr
                                       ? fill
                                       : parse_number(fills_.level(target, fill)).value_or(kGap);
                });
}

std::vector<std::string> FilledView::read_text(Range rows, ColumnNumbers columns,
                                               Wording wording) const {
  std::vector<std::string> texts = source_.read_text(rows, columns, wording);
  for_each_fill(rows, columns, [&](std::size_t at, std::size_t target, double fill) {
    texts[at] =
        fills_.targets[target].levels == nullptr ? format_number(fill) : fills_.level(target, fill);
  });
  return texts;
}

IndicatorView::IndicatorView(const Sheet& source, const Fills& fills) : View(source, fills) {
  for (Column& column : columns_) column = {column.name};
}

void IndicatorView::read(RowNumber first, ColumnNumbers columns, TableSpan block) const {
  std::ranges::fill(block.cells(), 0);
  for_each_fill(
      {first, first + block.rows}, columns,
      [&](std::size_t at, std::size_t /*target*/, double /*fill*/) { block.data[at] = 1; });
}

std::vector<std::string> IndicatorView::read_text(Range rows, ColumnNumbers columns,
                                                  Wording /*wording*/) const {
  std::vector<std::string> texts(rows.size() * columns.size(), "0");
  for_each_fill(rows, columns, [&](std::size_t at, std::size_t /*target*/, double /*fill*/) {
    texts[at][0] = '1';
  });
  return texts;
}

}  // namespace kinfill::io
