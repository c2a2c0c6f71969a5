#pragma once

#include "cli/arguments.hpp"
#include "schema/choices.hpp"

/// The options that say what is in a table, which several commands take.
namespace kinfill::cli {

[[nodiscard]] po::options_description table_options();
/// For the commands that may take donors from a second table.
[[nodiscard]] po::options_description train_options();

/// From INPUT, and whichever of those options the command has.
[[nodiscard]] schema::Choices table_choices(const Arguments& arguments);

}  // namespace kinfill::cli
