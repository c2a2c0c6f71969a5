#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kinfill/options.hpp"

namespace kinfill {

/// In the search, a category's cell is made by `category_cell`, and a group's is a whole number
/// from 0 and never a gap.
using Roles = std::vector<Role>;

[[nodiscard]] inline bool is_number(Role role) { return role <= Role::rounded; }

[[nodiscard]] inline std::optional<std::uint32_t> group_column(std::span<const Role> roles) {
  const auto found = std::ranges::find(roles, Role::group);
  if (found == roles.end()) return {};
  return static_cast<std::uint32_t>(found - roles.begin());
}

/// The cell for a category's level.
///
/// Any two differ by less than 1, so their squared difference is a lower bound on what they add to
/// a key, and boxes can treat them as numbers. For odd against even levels it is a tight one.
[[nodiscard]] inline double category_cell(std::uint32_t level) {
  return (level % 2 == 0 ? 0 : 1 - 0x1p-19) + level * 0x1p-52;
}

[[nodiscard]] inline std::uint32_t category_level(double cell) {
  return static_cast<std::uint32_t>((cell < 0.5 ? cell : cell - (1 - 0x1p-19)) * 0x1p52);
}

}  // namespace kinfill
