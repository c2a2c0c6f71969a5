#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "pipeline/forecast.hpp"
#include "pipeline/job.hpp"

/// A job's figures, for people and as JSON.
namespace kinfill::cli {

[[nodiscard]] std::string account_text(const pipeline::Job& job, const pipeline::Account& account);
[[nodiscard]] nlohmann::ordered_json options_json(const Options& options);
/// What every summary starts with.
[[nodiscard]] nlohmann::ordered_json shape_json(const pipeline::Shape& shape);
[[nodiscard]] nlohmann::ordered_json account_json(const pipeline::Job& job,
                                                  const pipeline::Account& account,
                                                  const schema::Source& input);
[[nodiscard]] std::string summary_text(const nlohmann::ordered_json& summary);
[[nodiscard]] std::string forecast_text(const pipeline::Forecast& forecast);

}  // namespace kinfill::cli
