#pragma once

#include <cstdint>
#include <map>

#include "method/role.hpp"
#include "schema/levels.hpp"
#include "schema/names.hpp"

namespace kinfill::schema {

/// The columns that the search sees, which a job's two tables have in common.
struct Features {
  Names names;
  Roles roles;
  std::map<std::uint32_t, Levels> levels;  ///< Of those that are not numbers.

  [[nodiscard]] std::string name_of(std::size_t feature) const {
    return names[feature].empty() ? std::to_string(feature) : names[feature];
  }
};

}  // namespace kinfill::schema
