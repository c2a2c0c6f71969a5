#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"

namespace kinfill::schema {

/// Turns the cells that are infinite or too large into gaps.
void blank_unusable(TableSpan block);

/// The values of a table that are infinite or too large, each where it first occurs. They are taken
/// out as the table is read, so that the other checks can go on and the run stops only once.
class UnusableCells {
 public:
  /// More different values than this are not codes for gaps, but data on too large a scale.
  static constexpr std::size_t kMostCodes = 4;

  struct Cell {
    double value;
    RowNumber row;
    std::size_t feature;
  };

  /// Notes those of a block that starts at row `first`, and turns them into gaps.
  void take_from(RowNumber first, TableSpan block);
  /// Collective on `comm`, whose ranks have read consecutive rows.
  void merge_all(const Collectives& comm);

  /// In the table's order, and at most one more than kMostCodes.
  [[nodiscard]] std::span<const Cell> firsts() const { return firsts_; }

 private:
  void note(const Cell& cell);

  std::vector<Cell> firsts_;
};

}  // namespace kinfill::schema
