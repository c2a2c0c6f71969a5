#include "impute/check.hpp"

#include <fmt/format.h>

#include <cmath>

#include "kinfill/error.hpp"
#include "table/validate.hpp"

namespace kinfill {

void check_options(const Options& options) {
  if (!(options.min_shared >= 0 && options.min_shared <= 1)) {
    throw InputError(fmt::format("min_shared must be from 0 to 1, not {}", options.min_shared));
  }
  if (!(std::abs(options.fill_value) <= kMaxMagnitude)) {
    throw InputError(fmt::format("fill_value must be at most {} in size", kMaxMagnitude));
  }
}

void check_table(TableView table, std::size_t columns, std::string_view name) {
  if (table.columns != columns) {
    throw InputError(fmt::format("{} has {} columns, not {}", name, table.columns, columns));
  }
  if (columns > kMaxColumns || table.rows > kMaxLocalRows) {
    throw InputError(
        fmt::format("{} has {} rows and {} columns, and the limits for one process are {} and {}",
                    name, table.rows, columns, kMaxLocalRows, kMaxColumns));
  }
  if (const auto at = first_unusable(table.cells())) {
    throw InputError(fmt::format(
        "row {}, column {} of {} holds {}, but a value must be finite and at most {} in size",
        *at / columns, *at % columns, name, table.cells()[*at], kMaxMagnitude));
  }
}

}  // namespace kinfill
