#include "report/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "schema/flags.hpp"

namespace kinfill::report {

std::string flag_of(const OptionSpec& option) {
  std::string flag(option.name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string spell_out(const Options& options) {
  std::vector<std::string> words;
  for (const OptionSpec& option : option_table()) {
    if (!option.applies_to(options) || (option.is_default(options) && !option.always_shown))
      continue;
    const std::string flag =
        option.letter != 0 ? fmt::format("-{}", option.letter) : "--" + flag_of(option);
    if (option.is_switch) {
      words.push_back(flag);
      continue;
    }
    // Apart from its flag, a negative number would look like another.
    words.push_back(flag + (option.least < 0 ? "=" : " ") + option.text(options));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::vector<std::string> cautions_about(const tune::Evaluation& evaluation) {
  constexpr std::size_t kFewCells = 1000;
  std::vector<std::string> cautions;
  const std::uint64_t cells = evaluation.hidden_cells;
  if (cells < kFewCells) {
    cautions.push_back(fmt::format("only {} cells could be hidden, {}", cells,
                                   cells < tune::kFewestToChoose
                                       ? "too few to choose settings by or to judge them"
                                       : "so the errors are rough; another seed shows how rough"));
  }
  const tune::Score& ours = evaluation.chosen;
  if (cells >= kFewCells && ours.standard_error > ours.error / 10) {
    cautions.emplace_back(
        "a few rows make up most of the error, so it is rough; if values span orders of magnitude, "
        "take their logarithms with " +
        std::string(schema::kLogFlag));
  }
  if (!is_baseline(ours.options.strategy) && cells >= tune::kFewestToChoose) {
    const tune::Score& mean = evaluation.baselines.front();
    if (is_gap(ours.error) ? ours.share_right <= mean.share_right : ours.error >= 0.98 * mean.error)
      cautions.emplace_back("on these cells, neighbours do little or no better than the mean");
    const double rival =
        std::min(evaluation.defaults.error, evaluation.donors_alone.value_or(ours).error);
    if (evaluation.was_tuned && ours.error > rival + 0.001) {
      cautions.emplace_back(
          "these settings won on the cells that chose them, but simpler ones do better on the "
          "rest");
    }
  }
  if (evaluation.has_separate_input) {
    cautions.emplace_back(
        "the hidden cells are the training table's, so the errors hold only for rows like its own");
  }
  return cautions;
}

}  // namespace kinfill::report
