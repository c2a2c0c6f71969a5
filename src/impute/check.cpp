#include "impute/check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/validate.hpp"
#include "kinfill/error.hpp"
#include "method/regression.hpp"

namespace kinfill {

void check_options(const Options& options, std::span<const Role> roles) {
  for (const auto& [name, fraction] :
       {std::pair{"min_shared", options.min_shared}, {"regression", options.regression}}) {
    if (!(fraction >= 0 && fraction <= 1))
      throw InputError(fmt::format("{} must be from 0 to 1, not {}", name, fraction));
  }
  if (options.regression > 0) {
    const std::string objection = options.strategy == Strategy::neighbors
                                      ? Regression::objection(roles)
                                      : "the method is a baseline";
    if (!objection.empty()) throw InputError("no regression can be used, as " + objection);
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
