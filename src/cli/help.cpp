#include "cli/help.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <sstream>

#include "report/advice.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kPurpose =
    "fills the gaps in a table from each row's nearest neighbours, exactly";
constexpr std::string_view kStatus =
    "0 done, 1 failed while running, 2 bad usage or input, 75 stopped by\n"
    "a signal (the same command goes on from the checkpoint).";

std::string usage_of(const Command& command) {
  return fmt::format("kinfill {} {} [options]", command.name, fmt::join(command.operands, " "));
}

std::string indented(std::string_view lines) {
  std::string text;
  std::istringstream stream{std::string(lines)};
  for (std::string line; std::getline(stream, line);) text += "\n  " + line;
  return text;
}

/// So that hyphens and apostrophes can be copied into a shell.
std::string roff(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return escaped;
}

}  // namespace

std::string general_help() {
  std::string text = fmt::format("kinfill {}.\n\nUsage:\n", kPurpose);
  for (const Command& command : all_commands())
    text += fmt::format("  {:<40}{}\n", usage_of(command), command.purpose);
  return text + R"(  kinfill COMMAND --help                  list a command's options
  kinfill --version

Examples:
  kinfill impute data.csv filled.csv --auto --report report.html
  kinfill generate table.h5 --rows 1000000 --columns 8
  mpirun -np 4 --bind-to none kinfill impute table.h5 filled.h5)";
}

std::string help_for(const Command& command) {
  return fmt::format(
      "Usage: [mpirun ... | srun ...] {}\n\n{}\n\n{}\nExamples:{}\n\nExit status: {}",
      usage_of(command), command.description, fmt::streamed(command.options()),
      indented(command.examples), kStatus);
}

std::string choices_for(std::string_view flag) {
  for (const OptionSpec& option : option_table()) {
    if (flag == "--" + report::flag_of(option))
      return fmt::format("{}", fmt::join(option.choices, " "));
  }
  return {};
}

std::string manual() {
  std::string page =
      fmt::format(".TH KINFILL 1 \"\" \"kinfill {}\"\n.SH NAME\nkinfill \\- {}\n.SH SYNOPSIS\n",
                  KINFILL_VERSION, roff(kPurpose));
  for (const Command& command : all_commands()) page += fmt::format("{}\n.br\n", usage_of(command));
  page +=
      "kinfill \\-\\-help | \\-\\-version\n.SH DESCRIPTION\nEvery command runs alone, or under "
      "mpirun or srun, with the same result.\n"
      "A LIST has names of columns, patterns, numbers from 0, or ranges, with commas between "
      "them.\n";
  for (const Command& command : all_commands()) {
    page += fmt::format(".SS {}\n{}\n", usage_of(command), roff(command.description));
    const po::options_description options = command.options();
    for (const auto& option : options.options()) {
      page += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(option->format_name()),
                          roff(option->format_parameter()), roff(option->description()));
    }
    page += fmt::format(".PP\nExamples:\n.nf{}\n.fi\n", roff(indented(command.examples)));
  }
  return page +
         fmt::format(
             ".SH EXIT STATUS\n{}\n.SH FILES\nUnder the installation's prefix, share/doc/kinfill "
             "has the full manual,\nand share/kinfill/jobs has job scripts for Slurm.",
             kStatus);
}

}  // namespace kinfill::cli
