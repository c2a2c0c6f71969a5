#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/collectives.hpp"
#include "io/sheet.hpp"

namespace kinfill::schema {

/// How a table writes its times. New rows must be of the same kind, and if their own dates can be
/// read in two ways, they are read in this one.
struct TimeStyle {
  std::uint32_t are_dates = 0;  ///< Or times of day, and not plain numbers.
  std::uint32_t spelling = 0;   ///< As in dates.hpp.
};

struct Times {
  Buffer<double> values;
  TimeStyle style;
};

/// Collective on `comm`, whose ranks read the other rows. The time of each of `rows`, from one
/// column, or from a date and a time of day in two. Dates become seconds, and numbers stay as they
/// are. Throws InputError for a row with no time, or dates that can be read in two ways.
[[nodiscard]] Times read_times(const Collectives& comm, const io::Sheet& sheet,
                               io::ColumnNumbers columns, Range rows,
                               std::optional<TimeStyle> of_training, const io::Tick& tick);

/// The columns that seem to hold the rows' times, by their names or their first cells. It may be
/// empty.
[[nodiscard]] std::vector<std::uint32_t> find_time_columns(const io::Sheet& sheet);

}  // namespace kinfill::schema
