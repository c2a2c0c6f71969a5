#pragma once

#include "cli/arguments.hpp"
#include "schema/choices.hpp"

/// The options that say what is in a table, which several commands take.
namespace kinfill::cli {

[[nodiscard]] po::options_description table_options();

/// From those options, INPUT, and --train and --train-dataset if the command has them.
[[nodiscard]] schema::Choices table_choices(const Arguments& arguments);

}  // namespace kinfill::cli
