#pragma once

#include <string>

#include "cli/commands.hpp"

namespace kinfill::cli {

[[nodiscard]] std::string general_help();
[[nodiscard]] std::string help_for(const Command& command);
/// All of that, as a man page.
[[nodiscard]] std::string manual();

/// For completion: the words that a flag of the method takes, or nothing.
[[nodiscard]] std::string choices_for(std::string_view flag);

}  // namespace kinfill::cli
