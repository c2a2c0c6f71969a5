#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "cli/console.hpp"
#include "core/wording.hpp"
#include "host/process.hpp"

namespace kinfill::cli {
namespace {

std::string size_of(std::uint64_t bytes) { return host::format_bytes(static_cast<double>(bytes)); }

double total_seconds(const job::RunStats& stats) {
  double total = 0;
  for (const auto& [phase, seconds] : stats.seconds) total += seconds;
  return total;
}

std::string left_lines(const job::RunStats& stats) {
  std::string text;
  for (std::size_t reason = 0; reason < schema::kReasons; ++reason) {
    if (stats.left[reason] > 0)
      text += fmt::format("  {} {}\n", counted(stats.left[reason]), kReasonNames[reason].text);
  }
  return text;
}

std::string expected_lines(const job::Job& job, const job::RunStats& stats) {
  if (!stats.expected_error) return {};
  std::string text = expected_text(*stats.expected_error) + "\n";
  if (stats.expected_error->is_withheld) return text;
  if (job.draws > 0) text += "  That is for a single fill; a draw has noise too, as it should\n";
  if (stats.filled_below_limit > 0) text += "  That is for the gaps that are not below a limit\n";
  if (job.tables.train)
    text += "  That holds only for rows and patterns of gaps like the training table's\n";
  if (9 * (stats.tally.from_mean - stats.filled_below_limit) > stats.tally.from_donors &&
      is_gap(stats.expected_error->error_of_interpolation))
    text += "  The gaps that had no donors may be much further off\n";
  return text;
}

}  // namespace

std::string expected_text(const learn::ExpectedError& expected) {
  if (expected.is_withheld)
    return "Expected error: unknown, as no cell that was seen can stand for a low one that was not";
  if (expected.cells == 0) return "Expected error: unknown, as no cell could be hidden";
  std::vector<std::string> parts;
  if (!is_gap(expected.error)) {
    parts.push_back(fmt::format(
        "{:#.3g} standard deviations (the column mean's is {:#.3g}{})", expected.error,
        expected.error_of_mean,
        is_gap(expected.error_of_interpolation)
            ? ""
            : fmt::format(", and interpolation's {:#.3g}", expected.error_of_interpolation)));
  }
  if (!is_gap(expected.share_right)) {
    parts.push_back(fmt::format("{:.1f}% of levels wrong (the most frequent level: {:.1f}%)",
                                100 * (1 - expected.share_right),
                                100 * (1 - expected.share_right_of_mode)));
  }
  constexpr std::uint64_t kFewCells = 200;
  return fmt::format("Expected error: {}, from {}{}", fmt::join(parts, " and "),
                     expected.cells < kFewCells ? "only " : "",
                     counted(expected.cells, "hidden cell"));
}

nlohmann::ordered_json expected_json(const learn::ExpectedError& expected) {
  return {{"estimated_error", expected.error},
          {"estimated_error_of_mean", expected.error_of_mean},
          {"estimated_error_of_interpolation", expected.error_of_interpolation},
          {"estimated_share_right", expected.share_right},
          {"estimated_share_right_of_mode", expected.share_right_of_mode},
          {"estimated_from_cells", expected.cells}};
}

std::string stats_text(const job::Job& job, const job::RunStats& stats) {
  std::vector<std::string> phases;
  for (const auto& [phase, seconds] : stats.seconds) {
    if (seconds >= 0.005) phases.push_back(fmt::format("{} {}", phase, format_seconds(seconds)));
  }
  constexpr std::array kSources{
      "mean",         "mean",        "median",          "most frequent value",    "constant",
      "models alone", "regressions", "observed values", "end of the distribution"};
  const Tally& tally = stats.tally;
  return fmt::format(
      "{}: {} filled from donors, {} from the {}, {}{} left missing\n{}{}"
      "Wrote {} in {}{}; peak memory {} a rank",
      counted(tally.gaps(), "gap"), counted(tally.from_donors),
      counted(tally.from_mean - stats.filled_below_limit),
      kSources.at(static_cast<std::size_t>(stats.options.strategy)),
      stats.filled_below_limit > 0 ? counted(stats.filled_below_limit) + " as below a limit, " : "",
      counted(tally.left_missing), left_lines(stats), expected_lines(job, stats),
      job.draws > 1 ? fmt::format("{} to {}", job.output_at(0).string(),
                                  job.output_at(job.draws - 1).string())
                    : job.output_at(0).string(),
      format_seconds(total_seconds(stats)),
      phases.empty() ? "" : fmt::format(" ({})", fmt::join(phases, ", ")),
      size_of(stats.peak_memory_bytes));
}

nlohmann::ordered_json options_json(const Options& options) {
  nlohmann::ordered_json json{{"method", nullptr}};  // So that it comes first.
  for (const OptionSpec& option : option_table()) {
    if (!option.applies_to(options)) continue;
    nlohmann::ordered_json& field = json[std::string(option.name)];
    std::visit([&](auto number) { field = number; }, option.get(options));
    if (!option.choices.empty()) field = option.text(options);
    if (option.is_switch) field = !option.is_default(options);
  }
  return json;
}

nlohmann::ordered_json shape_json(const job::Shape& shape) {
  return {{"version", KINFILL_VERSION},
          {"rows", shape.rows},
          {"columns", shape.compared_columns()},
          {"train_rows", shape.train_rows},
          {"ranks", shape.ranks},
          {"threads", shape.threads},
          {"isa", shape.isa}};
}

nlohmann::ordered_json stats_json(const job::RunStats& stats, const schema::Source& input) {
  nlohmann::ordered_json seconds;
  for (const auto& [phase, spent] : stats.seconds) seconds[std::string(phase)] = spent;
  seconds["total"] = total_seconds(stats);
  nlohmann::ordered_json left;
  for (std::size_t reason = 0; reason < schema::kReasons; ++reason)
    left[kReasonNames[reason].field] = stats.left[reason];
  nlohmann::ordered_json summary = shape_json(stats.shape);
  summary.update(options_json(stats.options));
  if (stats.expected_error) summary.update(expected_json(*stats.expected_error));
  summary.update({{"columns_used", nullptr},
                  {"empty_lines", stats.empty_lines},
                  {"outside_valid_range", stats.cells_out_of_range},
                  {"gaps", stats.tally.gaps()},
                  {"filled_from_donors", stats.tally.from_donors},
                  {"filled_from_mean", stats.tally.from_mean - stats.filled_below_limit},
                  {"filled_below_limit", stats.filled_below_limit},
                  {"left_missing", stats.tally.left_missing},
                  {"left_by_reason", left},
                  {"resumed_rows", stats.resumed_rows},
                  {"pairs_examined", stats.pairs_examined},
                  {"pairs_refined", stats.pairs_refined},
                  {"busiest_rank_pairs", stats.busiest_rank_pairs},
                  {"shards", stats.shards},
                  {"shard_visits", stats.shard_visits},
                  {"bytes_sent", stats.bytes_sent},
                  {"peak_memory_bytes", stats.peak_memory_bytes},
                  {"seconds", seconds}});
  summary["columns_used"] = input.compared_names();  // Last, as adding a field copies the others.
  return summary;
}

std::string summary_text(const nlohmann::ordered_json& summary) {
  return summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::string forecast_text(const job::Forecast& forecast) {
  const job::Shape& shape = forecast.shape;
  const job::Budget& budget = forecast.budget;
  return fmt::format(
      "Shards:  {} of up to {} ({} as float64)\n"
      "Memory:  up to {} for each rank\n"
      "Time:    roughly {}, estimated from a sample of {}\n"
      "Dry run: nothing was written",
      counted(shape.ranks), counted(budget.shard_rows, "training row"),
      size_of(budget.shard_rows * shape.columns * sizeof(double)), size_of(budget.peak_bytes),
      format_seconds(forecast.seconds), counted(forecast.sampled_rows, "row"));
}

}  // namespace kinfill::cli
