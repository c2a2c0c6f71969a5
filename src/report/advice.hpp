#pragma once

#include <string>
#include <vector>

#include "method/option_table.hpp"
#include "tune/evaluate.hpp"

/// What the page and the terminal both say of an evaluation, in the command line's terms.
namespace kinfill::report {

/// An option's long name on the command line, without the dashes before it.
[[nodiscard]] std::string flag_of(const OptionSpec& option);

/// The options that ask for these settings.
[[nodiscard]] std::string spell_out(const Options& options);

/// Reasons to doubt the figures, or the choice.
[[nodiscard]] std::vector<std::string> cautions_about(const tune::Evaluation& evaluation);

}  // namespace kinfill::report
