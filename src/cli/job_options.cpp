#include "cli/job_options.hpp"

#include <fmt/format.h>

#include "cli/table_options.hpp"
#include "kinfill/error.hpp"
#include "report/advice.hpp"

namespace kinfill::cli {
namespace {

/// Throws InputError if `flag`, which the method in `options` has no use for, was given.
void refuse_with_method(const Arguments& arguments, const std::string& flag,
                        const Options& options) {
  if (!arguments.was_given(flag.c_str())) return;
  throw InputError(
      fmt::format("--{} does not go with --method {}", flag, name_of(options.strategy)));
}

Options parse_options(const Arguments& arguments, bool tuning) {
  const auto is_given = [&](const OptionSpec& option) {
    return arguments.was_given(report::flag_of(option).c_str());
  };
  Options options{.strategy = implied_method(is_given, tuning)};
  for (const OptionSpec& option : option_table()) {
    const std::string flag = report::flag_of(option);
    const char* name = flag.c_str();
    if (!arguments.was_given(name)) continue;
    option.member.set(options, option.is_real() ? OptionSpec::Value(arguments.number<double>(name))
                               : option.is_switch ? 1
                                                  : arguments.number(name));
  }
  for (const OptionSpec& option : option_table()) {
    if (!option.applies_to(options))
      refuse_with_method(arguments, report::flag_of(option), options);
  }
  return options;
}

/// `shown` stands for its default in the help.
po::value_semantic* value_of(const OptionSpec& option, const std::string& shown) {
  if (option.is_switch) return po::bool_switch();
  const OptionSpec::Value fallback = option.get({});
  if (option.is_real()) {
    return real(option.placeholder, option.least, option.most)
        ->default_value(std::get<double>(fallback), shown);
  }
  return (option.choices.empty()
              ? whole(option.placeholder, static_cast<std::uint64_t>(option.least))
              : choice(option.placeholder, option.choices))
      ->default_value(std::get<std::uint64_t>(fallback), shown);
}

}  // namespace

po::options_description method_options(bool tuning) {
  po::options_description options(tuning ? "The method"
                                         : "The method (-k and each option after it imply knn)");
  const auto add = [&](const OptionSpec& option) {
    const std::string flag =
        report::flag_of(option) + (option.letter != 0 ? std::string{',', option.letter} : "");
    const std::string shown =
        tuning && option.tuned != nullptr ? "chosen" : option.text({.strategy = Strategy::learned});
    options.add_options()(flag.c_str(), value_of(option, shown), std::string(option.help).c_str());
  };
  for (const OptionSpec& option : option_table()) {
    if (option.method != Strategy::neighbors && !tuning) add(option);
  }
  for (const OptionSpec& option : option_table()) {
    if (option.method == Strategy::neighbors) add(option);
  }
  if (!tuning) {
    options.add_options()(
        "auto", "choose k and the other settings that are not given, as 'kinfill tune' does");
  }
  return options;
}

// clang-format off
po::options_description run_options() {
  constexpr std::uint64_t kMaxThreads = 1024;
  po::options_description options("The run");
  options.add_options()
      ("report", value("FILE"), "write an HTML page on the gaps and how good the fills are")
      ("seed", whole("N")->default_value(1), "picks the cells that are hidden to learn from, and any random fills")
      ("summary", value("FILE"), "write the run's figures as JSON")
      ("threads", whole("N", 1, kMaxThreads), "threads for each rank; by default its fair share of the CPUs")
      ("isa", value("NAME"), "avx512, avx2, sse4 or portable; by default the best this CPU has")
      ("force", "replace files that exist")
      ("quiet", "print only errors and warnings")
      ("help,h", "print this help");
  return options;
}
// clang-format on

job::Job common_job(const Arguments& arguments, bool tuning) {
  job::Job job;
  job.tables = table_choices(arguments);
  if (arguments.has("summary")) job.summary = arguments.text("summary");
  if (arguments.has("report")) job.report = arguments.text("report");
  job.options = parse_options(arguments, tuning);
  if (job.options.strategy != Strategy::neighbors)
    refuse_with_method(arguments, "auto", job.options);
  if (job.options.strategy == Strategy::constant)
    refuse_with_method(arguments, "categorical", job.options);
  for (const OptionSpec& option : option_table()) {
    if (option.tuned != nullptr)
      job.free.*option.tuned = tuning && !arguments.was_given(report::flag_of(option).c_str());
  }
  job.tunes = tuning;
  job.command = arguments.command_line();
  job.seed = arguments.number("seed");
  job.isa = arguments.text("isa");
  if (arguments.has("threads")) job.threads = arguments.number("threads");
  job.force = arguments.has("force");
  return job;
}

}  // namespace kinfill::cli
