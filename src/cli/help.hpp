#pragma once

#include <string>

#include "cli/commands.hpp"

namespace kinfill::cli {

[[nodiscard]] std::string general_help();
[[nodiscard]] std::string help_for(const Command& command);
/// All of that, as a man page.
[[nodiscard]] std::string manual();

}  // namespace kinfill::cli
