#pragma once

#include "cli/arguments.hpp"
#include "pipeline/job.hpp"

/// The options that `impute` and `tune` have in common, beyond those about the table.
namespace kinfill::cli {

[[nodiscard]] po::options_description train_options();
[[nodiscard]] po::options_description method_options();
[[nodiscard]] po::options_description run_options();

/// From those options and the table's. With `tuning`, the settings that were not given are free.
[[nodiscard]] pipeline::Job common_job(const Arguments& arguments, bool tuning);

}  // namespace kinfill::cli
