#pragma once

#include "cli/arguments.hpp"
#include "job/job.hpp"

/// The options that `impute` and `tune` have in common, beyond those about the table.
namespace kinfill::cli {

/// With `tuning`, only those of kNN, and the help shows no default for one that will be chosen.
[[nodiscard]] po::options_description method_options(bool tuning);
[[nodiscard]] po::options_description run_options();

/// From those options and the table's. With `tuning`, the settings that were not given are free.
[[nodiscard]] job::Job common_job(const Arguments& arguments, bool tuning);

}  // namespace kinfill::cli
