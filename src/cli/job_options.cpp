#include "cli/job_options.hpp"

#include "cli/table_options.hpp"
#include "method/wording.hpp"

namespace kinfill::cli {

// clang-format off
po::options_description train_options() {
  po::options_description options("The donors");
  options.add_options()
      ("train", value("FILE"), "take donors from FILE alone, not from INPUT")
      ("train-dataset", value("PATH"), "the table of donors: in FILE, or without --train, in INPUT");
  return options;
}

po::options_description method_options(bool tuning) {
  const auto tunable = [&](const char* placeholder, const char* fallback) {
    return value(placeholder)->default_value(fallback, tuning ? "chosen" : fallback);
  };
  po::options_description options("The method");
  options.add_options()
      ("neighbors,k", tunable("N", "5"), "donors for each gap")
      ("weights", tunable("KIND", "uniform"), "uniform, or distance to favour nearer donors")
      ("scale", tunable("KIND", "none"), "standard, minmax or robust, for distances only")
      ("min-shared", tunable("FRACTION", "0"), "of a row's observed columns that a donor must have")
      ("regression", tunable("SHARE", "0"), "of each fill that comes from the row's own other columns")
      ("aggregate", value("KIND", "mean"), "mean or median of the donors' values");
  return options;
}

po::options_description run_options() {
  po::options_description options("The run");
  options.add_options()
      ("report", value("FILE"), "write an HTML page on the gaps and how good the fills are")
      ("seed", value("N", "1"), "picks the cells that are hidden to measure that")
      ("summary", value("FILE"), "write the run's figures as JSON")
      ("threads", value("N"), "threads for each rank; by default its fair share of the CPUs")
      ("isa", value("NAME"), "avx512, avx2, sse4 or portable; by default the best this CPU has")
      ("force", "replace files that exist")
      ("quiet", "print only errors and warnings")
      ("help,h", "print this help");
  return options;
}
// clang-format on

job::Job common_job(const Arguments& arguments, bool tuning) {
  constexpr std::uint64_t kMaxThreads = 1024;
  job::Job job;
  job.tables = table_choices(arguments);
  if (arguments.has("summary")) job.summary = arguments.text("summary");
  if (arguments.has("report")) job.report = arguments.text("report");
  job.options.neighbors = arguments.whole("neighbors", 1, UINT64_MAX);
  job.options.weights = static_cast<Weights>(arguments.choice("weights", kWeightsNames));
  job.options.scale = static_cast<Scale>(arguments.choice("scale", kScaleNames));
  job.options.min_shared = arguments.real("min-shared", 0, 1);
  job.options.aggregate = static_cast<Aggregate>(arguments.choice("aggregate", kAggregateNames));
  job.options.regression = arguments.real("regression", 0, 1);
  const auto free = [&](const char* name) { return tuning && !arguments.was_given(name); };
  job.free = {free("neighbors"), free("weights"), free("scale"), free("min-shared"),
              free("regression")};
  job.seed = arguments.whole("seed", 0, UINT64_MAX);
  job.isa = arguments.text("isa");
  if (arguments.has("threads")) job.threads = arguments.whole("threads", 1, kMaxThreads);
  job.force = arguments.has("force");
  return job;
}

}  // namespace kinfill::cli
