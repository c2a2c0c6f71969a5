#pragma once

#include <cstdint>
#include <optional>

#include "core/collectives.hpp"
#include "core/table.hpp"

/// Fills from the rows before and after a gap. docs/method.md has the model.
namespace kinfill::series {

/// One rank's rows of a table, with their times.
struct TimedRows {
  Table cells;
  Buffer<double> times;
  Buffer<RowNumber> numbers{};  ///< Where each stood in the table, once they have been sorted.
};

/// Collective on `comm`, whose ranks' rows follow each other. Sorts the whole table by group and
/// time, keeping the order of rows that share both. Each rank ends with as many rows as it had.
void sort_by_time(const Collectives& comm, TimedRows& rows, std::optional<std::uint32_t> group);

}  // namespace kinfill::series
