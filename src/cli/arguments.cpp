#include "cli/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <vector>

#include "io/hint.hpp"
#include "kinfill/error.hpp"

namespace kinfill::cli {
namespace {

/// A file's name in a form that needs no `--` before it, so that options can follow.
std::string as_operand(const std::string& path) {
  return path.starts_with('-') && path != "-" ? "./" + path : path;
}

}  // namespace

Arguments::Arguments(std::string_view command, std::span<const std::string> words,
                     const po::options_description& options, std::span<const char* const> operands)
    : command_line_(fmt::format("kinfill {}", command)) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(fmt::format("{}; see 'kinfill {} --help'", why, command));
  };
  po::options_description all;
  po::positional_options_description positions;
  all.add(options);
  for (const char* name : operands) {
    all.add_options()(name, po::value<std::string>());
    positions.add(name, 1);
  }
  try {
    // Were abbreviations allowed, every new option could break somebody's script.
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const po::parsed_options parsed =
        po::command_line_parser(std::vector(words.begin(), words.end()))
            .options(all)
            .positional(positions)
            .style(style)
            .run();
    po::store(parsed, values_);
    given_ = parsed.options;
  } catch (const po::too_many_positional_options_error&) {
    refuse(fmt::format("too many arguments: expected only {}", fmt::join(operands, " and ")));
  } catch (const po::error& error) {
    refuse(error.what());
  }
  for (const po::option& option : given_) {
    for (const std::string& word : option.original_tokens)
      command_line_ += " " + io::shell_word(option.position_key < 0 ? word : as_operand(word));
  }
  if (has("help")) return;
  for (const char* name : operands) {
    if (text(name).empty()) refuse(fmt::format("{} is missing", name));
  }
}

std::string Arguments::text(const char* name) const {
  return has(name) ? values_[name].as<std::string>() : "";
}

std::vector<std::string> Arguments::texts(const char* name) const {
  return has(name) ? values_[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

std::string Arguments::carry_to_impute(const po::options_description& carried) const {
  const std::filesystem::path input = text("INPUT");
  const std::string name = (input.has_filename() ? input : input.parent_path()).filename();
  std::string command = fmt::format("kinfill impute {} {}", io::shell_word(as_operand(input)),
                                    io::shell_word(input == "-" ? "-" : "filled-" + name));
  for (const po::option& option : given_) {
    if (carried.find_nothrow(option.string_key, false) == nullptr) continue;
    command += fmt::format(" --{}", option.string_key);
    for (const std::string& word : option.value)
      command += fmt::format("{}{}", word.starts_with('-') ? '=' : ' ', io::shell_word(word));
  }
  return command;
}

}  // namespace kinfill::cli
