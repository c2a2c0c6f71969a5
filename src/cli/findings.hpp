#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "schema/source.hpp"
#include "tune/evaluate.hpp"

/// What an evaluation found, for people and as JSON.
namespace kinfill::cli {

/// The chosen settings beside the defaults and the baselines.
[[nodiscard]] std::string overall_text(const tune::Evaluation& evaluation);
[[nodiscard]] std::string columns_text(const tune::Evaluation& evaluation,
                                       const schema::Source& input);
[[nodiscard]] nlohmann::ordered_json evaluation_json(const tune::Evaluation& evaluation,
                                                     const schema::Source& input);

}  // namespace kinfill::cli
