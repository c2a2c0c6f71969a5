#include "series/strip.hpp"

#include <array>
#include <cmath>
#include <stdexcept>

#include "core/select.hpp"

namespace kinfill::series {

Relation::Relation(Rows<const float> sample) : units_(sample.columns) {
  constexpr std::size_t kMostCells = 1 << 18;
  const std::size_t count = std::min(sample.rows, fit_count(kMostCells, sample.columns));
  // The last row is all zeros, so that every column has a value.
  Table table(count + 1, sample.columns + 1);
  const TableSpan rows = table.span();
  for (std::size_t i = 0; i < count; ++i)
    std::ranges::copy(sample[sample_place(i, count, sample.rows)], &rows[i][1]);
  for (std::size_t j = 0; j < sample.columns; ++j) {
    double squares = 0;
    double cells = 0;
    for (std::size_t i = 0; i < rows.rows; ++i) {
      squares += is_gap(rows[i][j + 1]) ? 0 : rows[i][j + 1] * rows[i][j + 1];
      cells += is_gap(rows[i][j + 1]) ? 0 : 1;
    }
    constexpr double kLeastUnit = 1e-4;
    units_[j] = std::max(std::sqrt(squares / cells), kLeastUnit);
    for (std::size_t i = 0; i < rows.rows; ++i) rows[i][j + 1] /= units_[j];
  }
  for (std::size_t i = 0; i < rows.rows; ++i) rows[i][0] = 1;
  model_ = LinearModel(rows);
}

Relation::Relation(std::size_t columns, MessageReader& reader)
    : units_(reader.get_vector<double>()) {
  const auto precision = reader.get_array<double>();
  if (units_.size() != columns || precision.size() != (columns + 1) * (columns + 1))
    throw std::out_of_range("not a relation");
  model_ = LinearModel::with_precision({precision.data(), columns + 1, columns + 1});
}

void Relation::save(MessageWriter& writer) const {
  writer.put_array(units_);
  writer.put_array(model_.precision().cells());
}

void Relation::complete(std::span<float> row) const {
  if (std::ranges::none_of(row, is_gap)) return;
  std::array<double, Strip::kWidest + 1> values;  // NOLINT(*-member-init)
  values[0] = 1;
  for (std::size_t j = 0; j < row.size(); ++j) values[j + 1] = row[j] / units_[j];
  model_.complete(std::span(values).first(row.size() + 1));
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (is_gap(row[j])) row[j] = static_cast<float>(values[j + 1] * units_[j]);
  }
}

void Relation::Lines::take(const Relation& relation, std::span<const std::uint32_t> gaps) {
  relation_ = &relation;
  gaps_ = gaps;
  const TableView precision = relation.model_.precision();
  system_.factor(gaps.size(),
                 [&](std::size_t a, std::size_t b) { return precision[gaps[a] + 1][gaps[b] + 1]; });
}

double Relation::Lines::find_slopes(std::size_t a, std::span<float> slopes) {
  solution_.assign(gaps_.size(), 0);
  solution_[a] = 1;
  system_.solve(solution_);
  sums_.assign(slopes.size(), 0);
  for (std::size_t b = 0; b < gaps_.size(); ++b) {
    const auto row = relation_->model_.precision()[gaps_[b] + 1].subspan(1);
    for (std::size_t j = 0; j < row.size(); ++j) sums_[j] -= solution_[b] * row[j];
  }
  const std::span<const double> units = relation_->units_;
  for (std::size_t j = 0; j < slopes.size(); ++j)
    slopes[j] = static_cast<float>(sums_[j] * units[gaps_[a]] / units[j]);
  for (const std::uint32_t j : gaps_) slopes[j] = 0;
  return solution_[a];
}

Strip::Strip(const Sample& sample, std::vector<Axis> columns) : axes(std::move(columns)) {
  const TableView cells = sample.cells();
  std::vector<float> buffer(cells.rows * axes.size());
  const Rows<float> scores{buffer.data(), cells.rows, axes.size()};
  for (std::size_t row = 0; row < cells.rows; ++row) {
    for (std::size_t j = 0; j < axes.size(); ++j)
      scores[row][j] = axes[j].score(cells[row][axes[j].column]);
  }
  cycles = Cycles(sample, scores);
  levels = Relation(scores);
  // Each row's change takes the place of the row before it.
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const bool has_both = row + 2 < sample.timeline().series_of(row).end;
    for (std::size_t j = 0; j < axes.size(); ++j) {
      scores[row][j] = has_both ? scores[row + 1][j] - (scores[row][j] + scores[row + 2][j]) / 2
                                : static_cast<float>(kGap);
    }
  }
  changes = Relation(scores);
}

Strip::Strip(MessageReader& reader)
    : axes(reader.get_vector<Axis>()),
      cycles(axes.size(), reader),
      levels(axes.size(), reader),
      changes(axes.size(), reader) {
  if (axes.empty() || axes.size() > kWidest) throw std::out_of_range("not a strip");
}

void Strip::save(MessageWriter& writer) const {
  writer.put_array(axes);
  cycles.save(writer);
  levels.save(writer);
  changes.save(writer);
}

}  // namespace kinfill::series
