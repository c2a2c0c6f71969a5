#include "impute/check.hpp"

#include <fmt/format.h>

#include "core/validate.hpp"
#include "kinfill/error.hpp"
#include "learn/model.hpp"
#include "method/chained_regressions.hpp"
#include "method/observed_values.hpp"
#include "method/option_table.hpp"
#include "method/regression.hpp"

namespace kinfill {

void check_options(const Options& options, std::span<const Role> roles) {
  for (const OptionSpec& option : option_table()) {
    if (options.strategy == Strategy::learned && !option.applies_to(options) &&
        !option.is_default(options))
      throw InputError(fmt::format("{} does not go with the method 'learned'", option.name));
    if (!option.is_real()) continue;
    const double value = std::get<double>(option.get(options));
    if (value >= option.least && value <= option.most) continue;
    throw InputError(fmt::format("{} must be from {} to {}, not {}", option.name, option.least,
                                 option.most, value));
  }
  for (const auto& [method, most] :
       {std::pair{Strategy::learned, learn::Model::kMostColumns},
        std::pair{Strategy::random_sample, ObservedValues::kMostColumns}}) {
    if (options.strategy != method || roles.size() <= most) continue;
    throw InputError(fmt::format(
        "the method '{}' takes up to {} columns, and there are {}; choose the method 'knn'",
        name_of(method), most, roles.size()));
  }
  if (options.strategy == Strategy::iterative) {
    const std::string objection = ChainedRegressions::objection(roles);
    if (!objection.empty())
      throw InputError("the method 'iterative' cannot be used, as " + objection);
  }
  if (options.regression > 0) {
    const std::string objection = options.strategy == Strategy::neighbors
                                      ? Regression::objection(roles)
                                      : "the method is a baseline";
    if (!objection.empty()) throw InputError("no regression can be used, as " + objection);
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
