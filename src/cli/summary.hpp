#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "job/forecast.hpp"
#include "job/job.hpp"

/// A job's figures, for people and as JSON.
namespace kinfill::cli {

struct ReasonName {
  const char* field;      ///< In the summary.
  std::string_view text;  ///< After a count of gaps.
};

/// For each schema::Reason.
inline constexpr std::array<ReasonName, schema::kReasons> kReasonNames{
    {{"unused_column", "in columns that are not in use"},
     {"not_in_fill", "in columns that --fill does not name"},
     {"coordinate", "in times, coordinates or flags"},
     {"leave_rule", "by a --leave rule"},
     {"max_missing", "in rows past --max-missing"},
     {"empty_column", "in columns with no value in the training table"},
     {"group_lacks_column", "in columns that their group never has (--fill-all fills them)"},
     {"nothing_to_go_by", "in rows with nothing to go by (--fill-all fills them)"}}};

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
