#pragma once

#include <string>

#include "pipeline/forecast.hpp"
#include "pipeline/job.hpp"

/// A job's figures, for people and as JSON.
namespace kinfill::cli {

[[nodiscard]] std::string account_text(const pipeline::Job& job, const pipeline::Account& account);
[[nodiscard]] std::string account_json(const pipeline::Job& job, const pipeline::Account& account);
[[nodiscard]] std::string forecast_text(const pipeline::Forecast& forecast);

}  // namespace kinfill::cli
