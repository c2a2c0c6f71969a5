#pragma once

#include <cstdint>
#include <vector>

#include "core/collectives.hpp"
#include "io/sheet.hpp"

namespace kinfill::schema {

/// Collective on `comm`, whose ranks read the other rows. The time of each of `rows`, from one
/// column, or from a date and a time of day in two. Dates become seconds, and numbers stay as they
/// are. Throws InputError for a row with no time, or dates that can be read in two ways.
[[nodiscard]] Buffer<double> read_times(const Collectives& comm, const io::Sheet& sheet,
                                        io::ColumnNumbers columns, Range rows,
                                        const io::Tick& tick);

/// The columns that seem to hold the rows' times, by their names or their first cells. It may be
/// empty.
[[nodiscard]] std::vector<std::uint32_t> find_time_columns(const io::Sheet& sheet);

}  // namespace kinfill::schema
