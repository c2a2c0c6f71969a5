#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/table.hpp"
#include "search/tree/column_order.hpp"

namespace kinfill {

/// The children of a tree node. Rows that lack the column it splits on have one of their own, so
/// that every row of the other two observes it. Without that, no box would bound a distance.
enum Branch : std::uint8_t { kLow, kLacking, kHigh, kBranches };

/// How a node divides its rows: along one column or, where no few columns matter, along a line.
struct Split {
  struct Axis {
    std::uint32_t column = 0;
    double middle = 0;
    double slope = 0;

    [[nodiscard]] double along(std::span<const double> row) const {
      return (row[column] - middle) * slope;
    }
  };

  std::optional<Axis> axis;
  /// From the centre of the low rows to that of the high ones.
  std::vector<Axis> line;
  double threshold = 0;

  /// Where the row lies, to be compared with `threshold`; NaN if it lacks the column.
  [[nodiscard]] double score(std::span<const double> row) const {
    return axis ? axis->along(row) : along_line(row);
  }

  /// The branch whose rows are most like this one. It is never kLacking: a query that lacks the
  /// column needs donors that have it.
  [[nodiscard]] Branch nearer(std::span<const double> row) const {
    const double at = score(row);
    return (is_gap(at) ? along_line(row) < 0 : at < threshold) ? kLow : kHigh;
  }

 private:
  [[nodiscard]] double along_line(std::span<const double> row) const {
    double sum = 0;
    for (const Axis& term : line) {
      const double part = term.along(row);
      // A gap adds zero. The mask keeps the compiler from making that a branch.
      const std::uint64_t unless_gap = 0 - static_cast<std::uint64_t>(!is_gap(part));
      sum += std::bit_cast<double>(std::bit_cast<std::uint64_t>(part) & unless_gap);
    }
    return sum;
  }
};

/// Picks a split, apart from its threshold, from a sample of a node's rows.
///
/// The sample holds the leading columns of `order`. A column is passed over if the fraction
/// of rows that lack it is above zero but below `fewest_lacking`: they would make a stunted leaf.
[[nodiscard]] Split choose_split(TableView sample, const ColumnOrder& order, double fewest_lacking);

}  // namespace kinfill
