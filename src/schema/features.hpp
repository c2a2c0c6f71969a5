#pragma once

#include <cstdint>
#include <map>

#include "method/role.hpp"
#include "schema/levels.hpp"
#include "schema/names.hpp"

namespace kinfill::schema {

/// The columns that the search sees, which a job's two tables have in common.
struct Features {
  Names row_names;  ///< Only for a transposed table, whose features are its sheet's rows.
  Roles roles;
  std::map<std::uint32_t, Levels> levels;  ///< Of those that are not numbers.
  // These two ascend.
  std::vector<std::uint32_t> logged;    ///< The method works on their logarithms.
  std::vector<std::uint32_t> censored;  ///< Their gaps are values too low to measure.
};

}  // namespace kinfill::schema
