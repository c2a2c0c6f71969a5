#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "job/forecast.hpp"
#include "job/job.hpp"

/// A job's figures, for people and as JSON.
namespace kinfill::cli {

[[nodiscard]] std::string expected_text(const learn::ExpectedError& expected);
[[nodiscard]] nlohmann::ordered_json expected_json(const learn::ExpectedError& expected);

[[nodiscard]] std::string stats_text(const job::Job& job, const job::RunStats& stats);
[[nodiscard]] nlohmann::ordered_json options_json(const Options& options);
/// What every summary starts with.
[[nodiscard]] nlohmann::ordered_json shape_json(const job::Shape& shape);
[[nodiscard]] nlohmann::ordered_json stats_json(const job::RunStats& stats,
                                                const schema::Source& input);
[[nodiscard]] std::string summary_text(const nlohmann::ordered_json& summary);
[[nodiscard]] std::string forecast_text(const job::Forecast& forecast);

}  // namespace kinfill::cli
