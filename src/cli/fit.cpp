#include "job/fit.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/findings.hpp"
#include "cli/job_options.hpp"
#include "cli/pipes.hpp"
#include "cli/summary.hpp"
#include "cli/table_options.hpp"
#include "core/wording.hpp"
#include "report/page.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kFitDescription =
    R"(Saves a training table, its choice of columns and the method's settings as one
file. 'kinfill impute --model' then fills new rows as --train would, and Python
opens it with kinfill.load. MODEL holds every training row, so only those who can
read TRAIN can read it.)";
constexpr std::string_view kFitExamples =
    R"(kinfill fit train.csv train.model --ignore ID
kinfill impute new.csv filled.csv --model train.model)";

po::options_description fit_options() {
  po::options_description options;
  return options.add(method_options(false)).add(table_options()).add(run_options());
}

void fit(const mpi::Communicator& comm, const Arguments& arguments, Console& console) {
  job::Job job = together(comm, [&] { return common_job(arguments, arguments.has("auto")); });
  job.output = arguments.text("MODEL");
  const Pipes pipes(comm, job.tables);
  const job::Setup setup(comm, job, console);
  setup.announce(console);
  const schema::Source& train = setup.tables.input();

  const auto add_findings = [&](const std::optional<tune::Evaluation>& evaluation,
                                const std::optional<learn::ExpectedError>& expected_error,
                                const std::optional<series::Outage>& outage,
                                io::Publication& publication) {
    if (expected_error) console.say(expected_text(*expected_error));
    if (job.report) {
      publication.add_text(
          *job.report,
          report::make_page(
              evaluation.value(), train,
              {arguments.command_line(), KINFILL_VERSION, {}, setup.structural_gaps, outage}));
    }
    if (!job.summary) return;
    nlohmann::ordered_json summary = shape_json(setup.shape);
    summary.update(options_json(evaluation ? evaluation->chosen.options : job.options));
    summary["columns_used"] = train.compared_names();
    if (expected_error) summary.update(expected_json(*expected_error));
    if (evaluation && !expected_error) summary["tuning"] = evaluation_json(*evaluation, train);
    summary["seconds"]["total"] = setup.started.seconds();
    publication.add_text(*job.summary, summary_text(summary));
  };
  job::fit(comm, setup, job, console, add_findings);
  console.say(fmt::format("Wrote {} in {}; it holds all {}", job.output.string(),
                          format_seconds(setup.started.seconds()),
                          counted(train.rows(), "training row")));
}

}  // namespace

Command fit_command() {
  return {"fit",
          {"TRAIN", "MODEL"},
          "save a model, to fill new rows with later",
          kFitDescription,
          kFitExamples,
          fit_options,
          fit};
}

}  // namespace kinfill::cli
