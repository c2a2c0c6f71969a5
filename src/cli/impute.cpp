#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/findings.hpp"
#include "cli/job_options.hpp"
#include "cli/summary.hpp"
#include "cli/table_options.hpp"
#include "core/collectives.hpp"
#include "job/run.hpp"
#include "kinfill/error.hpp"
#include "method/wording.hpp"
#include "report/page.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kDescription =
    R"(Fills every gap in a table from its k nearest donors. INPUT is CSV or TSV, which
may be gzipped, or HDF5: plain, netCDF-4, AnnData, loom, pandas or MATLAB 7.3.
OUTPUT is a copy of it with the gaps filled, unless its extension asks for the
other format.)";
constexpr std::string_view kExamples =
    R"(kinfill impute data.csv filled.csv --ignore ID --auto --report report.html
kinfill impute test.h5 out.h5 --train train.h5 -k 3 --weights distance
kinfill impute omics.tsv out.tsv --columns 'LFQ.*' --missing 0 --transpose
mpirun -np 4 --bind-to none kinfill impute in.h5 out.h5 --summary run.json)";

po::options_description describe_options() {
  po::options_description method = method_options(false);
  po::options_description run = run_options();
  // clang-format off
  method.add_options()
      ("auto", "choose any of the first five that are not given, as 'kinfill tune' does")
      ("method", value("NAME", "knn"), "or a baseline: mean, median, most-frequent or constant")
      ("fill-value", value("NUMBER", "0"), "for --method constant");
  run.add_options()
      ("indicator", value("FILE"), "write a table with 1 for each filled cell")
      ("donors", value("FILE"), "write each fill's donors, distances and spread")
      ("checkpoint-every", value("SECONDS", "60"), "how often finished rows are saved")
      ("dry-run", "print the shards, memory and a time estimate, and write nothing");
  // clang-format on
  po::options_description options;
  return options.add(method).add(train_options()).add(table_options()).add(run);
}

void check_method(const Arguments& arguments, Strategy strategy) {
  const auto refuse_if_given = [&](const char* name) {
    if (arguments.was_given(name))
      throw InputError(fmt::format("--{} does not go with --method {}", name, name_of(strategy)));
  };
  refuse_if_given(strategy == Strategy::constant ? "categorical" : "fill-value");
  for (const char* name :
       {"auto", "neighbors", "weights", "scale", "min-shared", "regression", "aggregate"}) {
    if (strategy != Strategy::neighbors) refuse_if_given(name);
  }
}

job::Job make_job(const Arguments& arguments) {
  job::Job job = common_job(arguments, arguments.has("auto"));
  job.output = arguments.text("OUTPUT");
  if (arguments.has("indicator")) job.indicator = arguments.text("indicator");
  if (arguments.has("donors")) job.donors = arguments.text("donors");
  job.options.strategy = static_cast<Strategy>(arguments.choice("method", kStrategyNames));
  job.options.fill_value = arguments.real("fill-value", -kMaxMagnitude, kMaxMagnitude);
  check_method(arguments, job.options.strategy);
  job.checkpoint_seconds = arguments.real("checkpoint-every", 0, 1e9);
  return job;
}

void impute(const mpi::Communicator& comm, const Arguments& arguments, Console& console) {
  job::Job job = together(comm, [&] { return make_job(arguments); });

  Stopwatch watch;
  const job::Setup setup(comm, job, console);
  setup.announce(console);
  if (arguments.has("dry-run") && (arguments.has("auto") || job.report)) {
    console.warn(
        "the estimate is for the settings as given, and leaves out the time to try others");
  }
  if (arguments.has("dry-run"))
    return console.answer(forecast_text(job::forecast(comm, setup, job)));
  std::vector<std::pair<std::string_view, double>> phases{{"open", watch.lap()}};

  std::optional<tune::Evaluation> evaluation;
  if (arguments.has("auto") || job.report) {
    evaluation = tune::evaluate(comm, setup, job, console);
    job.options = evaluation->chosen.options;
    phases.emplace_back("tune", watch.lap());
    if (arguments.has("auto"))
      console.say(fmt::format("\n{}\nChose {}", overall_text(*evaluation), spell_out(job.options)));
  }

  const auto with_phases = [&](job::RunStats stats) {
    stats.seconds.insert(stats.seconds.begin(), phases.begin(), phases.end());
    return stats;
  };
  const auto add_files = [&](const job::RunStats& stats, io::Publication& publication) {
    const schema::Source& input = setup.tables.input();
    if (job.report) {
      publication.add_text(
          *job.report, report::make_page(evaluation.value(), input,
                                         {arguments.command_line(), KINFILL_VERSION, stats.tally}));
    }
    if (!job.summary) return;
    nlohmann::ordered_json summary = stats_json(job, with_phases(stats), input);
    if (evaluation) summary["tuning"] = evaluation_json(*evaluation, input);
    publication.add_text(*job.summary, summary_text(summary));
  };
  const job::RunStats stats = with_phases(job::run(comm, setup, job, console, add_files));
  console.say(stats_text(job, stats));
  if (stats.tally.left_missing > 0) {
    console.warn(fmt::format("{} left missing, in columns with no value in the training table",
                             counted(stats.tally.left_missing, "gap")));
  }
}

}  // namespace

Command impute_command() {
  return {"impute",     {"INPUT", "OUTPUT"}, "fill the gaps of a CSV or HDF5 table",
          kDescription, kExamples,           describe_options,
          impute};
}

}  // namespace kinfill::cli
