#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "core/table.hpp"
#include "kinfill/options.hpp"
#include "method/role.hpp"

/// What the library checks of its caller's arguments. Each throws InputError.
namespace kinfill {

void check_options(const Options& options, std::span<const Role> roles);

/// `table` must have this many columns, a size within the limits, and no unusable cell.
void check_table(TableView table, std::size_t columns, std::string_view name);

}  // namespace kinfill
