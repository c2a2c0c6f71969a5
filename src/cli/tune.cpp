#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/findings.hpp"
#include "cli/job_options.hpp"
#include "cli/pipes.hpp"
#include "cli/summary.hpp"
#include "cli/table_options.hpp"
#include "core/collectives.hpp"
#include "core/wording.hpp"
#include "io/publication.hpp"
#include "job/load.hpp"
#include "report/advice.hpp"
#include "report/page.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kTuneDescription =
    R"(Hides some observed cells, fills them, and finds the k, weights, scale,
--min-shared and --regression that do best. Any of those that you give are held
fixed. It prints the errors beside those of the defaults and of simple baselines,
and the command to run.)";
constexpr std::string_view kTuneExamples =
    R"(kinfill tune data.csv --ignore ID --report report.html
mpirun -np 4 --bind-to none kinfill tune in.h5 --scale standard)";

po::options_description tune_options() {
  po::options_description options;
  return options.add(method_options(true))
      .add(train_options())
      .add(table_options())
      .add(run_options());
}

void tune(const mpi::Communicator& comm, const Arguments& arguments, Console& console) {
  job::Job job = together(comm, [&] { return common_job(arguments, true); });
  const Pipes pipes(comm, job.tables);

  const job::Setup setup(comm, job, console);
  setup.announce(console);
  const tune::Evaluation evaluation =
      job::LoadedTables(comm, setup, job, console, tune::kMostTrials).evaluate(setup, job, console);
  const schema::Source& input = setup.tables.input();
  const std::string command = arguments.carry_to_impute(train_options().add(table_options())) +
                              " " + report::spell_out(evaluation.chosen.options);
  console.say(columns_text(evaluation, input));
  console.say(fmt::format("To impute with the best settings:\n  {}", command));

  on_root(comm, [&] {
    io::Publication publication(setup.tables.files());
    if (job.report) {
      publication.add_text(
          *job.report, report::make_page(
                           evaluation, input,
                           {arguments.command_line(), KINFILL_VERSION, {}, setup.structural_gaps}));
    }
    if (job.summary) {
      nlohmann::ordered_json summary = shape_json(setup.shape);
      summary.update(evaluation_json(evaluation, input));
      summary["command"] = command;
      summary["seconds"]["total"] = setup.started.seconds();
      publication.add_text(*job.summary, summary_text(summary));
    }
    publication.commit();
  });
}

}  // namespace

Command tune_command() {
  return {"tune",
          {"INPUT"},
          "find the best settings, and their error",
          kTuneDescription,
          kTuneExamples,
          tune_options,
          tune};
}

}  // namespace kinfill::cli
