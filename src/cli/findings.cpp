#include "cli/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/summary.hpp"
#include "core/wording.hpp"
#include "report/advice.hpp"
#include "report/page.hpp"

namespace kinfill::cli {

using report::format_figure;
using report::spell_out;
using tune::Score;

std::string overall_text(const tune::Evaluation& evaluation) {
  const bool categories = !is_gap(evaluation.chosen.share_right);
  std::string text = fmt::format(
      "Hid {}. The errors are from {} of them that did not choose the settings,\nas root mean "
      "squares in each column's standard deviations, with their standard errors.\n\n"
      "            error  s.e.{}",
      counted(evaluation.hidden_cells, "cell"), counted(evaluation.held_out_cells()),
      categories ? "  categories right" : "");
  const auto add = [&](std::string_view title, const Score& score) {
    text +=
        fmt::format("\n{:<10}{:>7} {:>5}{}  {}", title, format_figure(score.error, false),
                    format_figure(score.standard_error, false),
                    categories ? fmt::format("{:>18}", format_figure(score.share_right, true)) : "",
                    spell_out(score.options));
  };
  add("best", evaluation.chosen);
  if (evaluation.donors_alone) add("kNN alone", *evaluation.donors_alone);
  add("defaults", evaluation.defaults);
  for (const Score& baseline : evaluation.baselines) add("baseline", baseline);
  return text + "\n";
}

std::string columns_text(const tune::Evaluation& evaluation, const schema::Source& input) {
  constexpr std::size_t kMost = 200;
  const Roles& roles = input.features().roles;
  const std::vector<std::uint32_t> weak = report::no_better_than_mean(evaluation, roles);
  std::vector<std::uint32_t> scored;
  std::size_t width = 6;
  for (std::uint32_t j = 0; j < roles.size(); ++j) {
    if (evaluation.held_out[j] == 0) continue;
    scored.push_back(j);
    width = std::clamp<std::size_t>(input.name_of(j).size(), width, 64);
  }
  const auto line = [&](const auto&... cells) {
    return fmt::format("{0:<{6}} {1:>7} {2:>8} {3:>8} {4:>8}{5}\n", cells..., width);
  };
  std::string text = line("column", "cells", "best", "defaults", "mean", "");
  for (const std::uint32_t j : std::span(scored).first(std::min(scored.size(), kMost))) {
    const bool category = roles[j] == Role::category;
    const auto figure = [&](const Score& score) {
      return format_figure(score.by_column[j], category);
    };
    text +=
        line(input.name_of(j), counted(evaluation.held_out[j]), figure(evaluation.chosen),
             figure(evaluation.defaults), figure(evaluation.baselines.front()),
             fmt::format("{}{}", category ? "  right" : "",
                         std::ranges::binary_search(weak, j) ? "  (no better than the mean)" : ""));
  }
  if (scored.size() > kMost)
    text += fmt::format("and {} more, which --summary lists\n", scored.size() - kMost);
  return text;
}

nlohmann::ordered_json evaluation_json(const tune::Evaluation& evaluation,
                                       const schema::Source& input) {
  const auto overall = [](const Score& score) {
    nlohmann::ordered_json json = options_json(score.options);
    json["error"] = score.error;
    json["standard_error"] = score.standard_error;
    json["share_right"] = score.share_right;
    return json;
  };
  nlohmann::ordered_json json{{"hidden_cells", evaluation.hidden_cells},
                              {"held_out_cells", evaluation.held_out_cells()},
                              {"searches", evaluation.searches},
                              {"best", overall(evaluation.chosen)},
                              {"defaults", overall(evaluation.defaults)}};
  if (evaluation.donors_alone) json["knn_alone"] = overall(*evaluation.donors_alone);
  for (const Score& baseline : evaluation.baselines) json["baselines"].push_back(overall(baseline));
  for (const Score& point : evaluation.curve) json["curve"].push_back(overall(point));
  nlohmann::ordered_json& columns = json["by_column"] = nlohmann::ordered_json::array();
  for (std::size_t j = 0; j < evaluation.held_out.size(); ++j) {
    if (evaluation.held_out[j] == 0) continue;
    columns.push_back({{"name", input.name_of(j)},
                       {"measure", is_number(input.features().roles[j]) ? "error" : "share_right"},
                       {"cells", evaluation.held_out[j]},
                       {"best", evaluation.chosen.by_column[j]},
                       {"defaults", evaluation.defaults.by_column[j]},
                       {"mean", evaluation.baselines.front().by_column[j]}});
  }
  return json;
}

}  // namespace kinfill::cli
