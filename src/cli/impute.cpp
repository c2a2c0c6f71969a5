#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/findings.hpp"
#include "cli/job_options.hpp"
#include "cli/pipes.hpp"
#include "cli/stream.hpp"
#include "cli/summary.hpp"
#include "cli/table_options.hpp"
#include "core/collectives.hpp"
#include "core/wording.hpp"
#include "draw/ensemble.hpp"
#include "host/signals.hpp"
#include "job/run.hpp"
#include "kinfill/error.hpp"
#include "report/page.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kImputeDescription =
    R"(Fills every gap in a table from similar rows, having learned which columns inform
which, and says what error to expect. INPUT is CSV or TSV, which may be
compressed; Parquet; a folder of either; or HDF5: plain, netCDF-4, AnnData, loom,
pandas or MATLAB 7.3. OUTPUT is a copy of it with the gaps filled, unless its
extension asks for another format. Either may be -, for a pipe.)";
constexpr std::string_view kImputeExamples =
    R"(kinfill impute data.csv filled.csv --ignore ID --report report.html
kinfill impute data.csv 'draw_{}.csv' --draws 10
kinfill impute test.h5 out.h5 --train train.h5 -k 3 --weights distance
kinfill impute omics.tsv out.tsv --columns 'LFQ.*' --missing 0 --transpose
mpirun -np 4 --bind-to none kinfill impute in.h5 out.h5 --summary run.json)";

po::options_description impute_options() {
  po::options_description donors = train_options();
  po::options_description run = run_options();
  // clang-format off
  donors.add_options()
      ("model", value("MODEL"), "take donors, columns and settings from what 'kinfill fit' saved");
  run.add_options()
      ("draws", whole("M", 1, draw::Ensemble::kMostDraws), "multiple imputation: write M tables; {} in OUTPUT becomes 1 to M")
      ("intervals", value("FILE"), "write a 90% interval for each fill")
      ("indicator", value("FILE"), "write a table with 1 for each filled cell")
      ("donors", value("FILE"), "write each fill's donors, distances and spread")
      ("checkpoint-every", real("SECONDS", 0, 1e9)->default_value(60), "how often finished rows are saved")
      ("dry-run", "print the shards, memory and a time estimate, and write nothing");
  // clang-format on
  po::options_description options;
  return options.add(method_options(false)).add(donors).add(table_options()).add(run);
}

io::Path numbered(io::Path file) {
  std::string name = file.filename();
  return file.replace_filename(name.insert(std::min(name.find('.', 1), name.size()), "_{}"));
}

job::Job make_job(const Arguments& arguments) {
  job::Job job = common_job(arguments, arguments.has("auto"));
  job.output = arguments.text("OUTPUT");
  if (std::error_code ignored;
      !job.output.has_filename() && std::filesystem::is_directory(job.tables.input.file, ignored))
    job.output = job.output.parent_path();
  if (arguments.has("indicator")) job.indicator = arguments.text("indicator");
  if (arguments.has("donors")) job.donors = arguments.text("donors");
  if (arguments.has("intervals")) job.intervals = arguments.text("intervals");
  if (arguments.has("draws")) job.draws = arguments.number("draws");
  if (job.draws > 1 && job.output == "-")
    throw InputError("only one table can go to standard output; name files for the draws");
  if (job.draws > 1 && job.output_at(0) == job.output) {
    throw InputError(
        fmt::format("with --draws, the name of OUTPUT needs {{}} for each draw's number, as in {}",
                    io::shell_word(numbered(job.output).string())));
  }
  if (job.draws > 0 && job.donors)
    throw InputError("--donors does not go with --draws, as a draw is not what donors lend");
  job.checkpoint_seconds = arguments.number<double>("checkpoint-every");
  return job;
}

/// Collective on `comm`. Opens the model, and refuses the options that it has already settled.
void take_model(const mpi::Communicator& comm, const Arguments& arguments, job::Job& job) {
  const io::Path file = arguments.text("model");
  job.model = std::make_shared<model::ModelFile>(comm, file, host::obey_stop_request);
  job.options = job.model->description().options;
  if (!arguments.was_given("seed")) job.seed = job.model->description().seed;
  job.tables.train = {file, ""};
  std::vector<std::string> settled{"train",     "train-dataset", "categorical", "round", "group-by",
                                   "transpose", "time",          "below-limit", "log"};
  // Transposed, these choose the input's samples.
  if (!job.model->description().columns.transposed)
    settled.insert(settled.end(), {"columns", "ignore"});
  const po::options_description method = method_options(false);
  for (const auto& option : method.options()) settled.push_back(option->long_name());
  together(comm, [&] {
    for (const std::string& flag : settled) {
      if (!arguments.was_given(flag.c_str())) continue;
      throw InputError(
          fmt::format("--{} does not go with --model, whose donors, columns and settings were "
                      "fixed by 'kinfill fit'",
                      flag));
    }
  });
}

/// Returns nothing after a dry run, or if standard output was closed before the end.
std::optional<job::RunStats> run_whole(const mpi::Communicator& comm, const Arguments& arguments,
                                       job::Job job, Console& console) {
  Pipes pipes(comm, job.tables);
  const bool is_piped = job.output == "-";
  if (is_piped) job.output = together(comm, [&] { return pipes.hold_output(job); });
  if (job.draws == 0 && job.output.filename().string().find("{}") != std::string::npos)
    console.warn("without --draws, the {} in the name of OUTPUT stays as it is");
  const job::Setup setup(comm, job, console);
  setup.announce(console);
  if (arguments.has("dry-run")) {
    if (job.evaluates() && job.options.strategy != Strategy::learned) {
      console.warn(
          "the estimate is for the settings as given, and leaves out the time to try others");
    }
    if (job.draws > 0)
      console.warn("the estimate leaves out the draws, ten of which add a third or more");
    console.answer(forecast_text(job::forecast(comm, setup, job)));
    return {};
  }

  const auto add_files = [&](const job::RunStats& stats, io::Publication& publication) {
    const schema::Source& input = setup.tables.input();
    if (job.report) {
      publication.add_text(
          *job.report, report::make_page(stats.evaluation.value(), input,
                                         {arguments.command_line(), KINFILL_VERSION, stats.tally,
                                          setup.structural_gaps, stats.outage}));
    }
    if (!job.summary) return;
    nlohmann::ordered_json summary = stats_json(stats, input);
    if (job.draws > 0) summary["draws"] = job.draws;
    if (stats.evaluation && stats.evaluation->learned.empty())
      summary["tuning"] = evaluation_json(*stats.evaluation, input);
    publication.add_text(*job.summary, summary_text(summary));
  };
  job::RunStats stats = job::run(comm, setup, job, console, add_files);
  if (is_piped && !console.pass_on(job.output)) return {};
  return stats;
}

void impute(const mpi::Communicator& comm, const Arguments& arguments, Console& console) {
  job::Job job = together(comm, [&] { return make_job(arguments); });
  if (job.output == "-") console.spare_standard_output();
  if (arguments.has("model")) take_model(comm, arguments, job);
  bool streams = is_filter(job) && !arguments.has("dry-run");
  if (const std::string_view obstacle = streams ? obstacle_to_streaming(job) : "";
      !obstacle.empty()) {
    console.note(fmt::format("No rows come out until the input ends, as {}", obstacle));
    streams = false;
  }
  const std::optional<job::RunStats> finished =
      streams ? stream(comm, job, console) : run_whole(comm, arguments, job, console);
  if (!finished) return;
  const job::RunStats& stats = *finished;
  if (job.output == "-") job.output = "standard output";
  console.say(stats_text(job, stats));
  // The user asked for the others to stay, or has seen that their columns are not in use.
  for (const schema::Reason reason :
       {schema::kEmptyColumn, schema::kGroupLacksColumn, schema::kNothingToGoBy}) {
    if (stats.left[reason] == 0) continue;
    console.warn(fmt::format("{} left missing, {}", counted(stats.left[reason], "gap"),
                             kReasonNames[reason].text));
  }
}

}  // namespace

Command impute_command() {
  return {"impute",
          {"INPUT", "OUTPUT"},
          "fill the gaps of a CSV, Parquet or HDF5 table",
          kImputeDescription,
          kImputeExamples,
          impute_options,
          impute};
}

}  // namespace kinfill::cli
