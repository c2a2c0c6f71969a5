#pragma once

#include "cli/arguments.hpp"
#include "evaluate/evaluate.hpp"

/// The options that `impute` and `tune` have in common, beyond those about the table.
namespace kinfill::cli {

[[nodiscard]] po::options_description train_options();
[[nodiscard]] po::options_description method_options();
[[nodiscard]] po::options_description run_options();

/// From those options and the table's.
[[nodiscard]] pipeline::Job common_job(const Arguments& arguments);

/// With `tuning`, the settings that were not given are left to be chosen.
[[nodiscard]] evaluate::Request make_request(const Arguments& arguments, const pipeline::Job& job,
                                             bool tuning);

}  // namespace kinfill::cli
