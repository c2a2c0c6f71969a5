#include <fmt/format.h>
#include <fmt/ostream.h>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/summary.hpp"
#include "cli/table_options.hpp"
#include "comm/agree.hpp"
#include "pipeline/run.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kHelp =
    R"(Usage: [mpirun ... | srun ...] kinfill impute INPUT OUTPUT [options]

Fills every gap in a table from its k nearest donors. INPUT is CSV or TSV, which
may be gzipped, or HDF5: plain, netCDF-4, AnnData, loom, pandas or MATLAB 7.3.
OUTPUT is a copy of it with the gaps filled, unless its extension asks for the
other format.
{}
Examples:
  kinfill impute data.csv filled.csv --ignore ID --scale standard
  kinfill impute test.h5 out.h5 --train train.h5 -k 3 --weights distance
  kinfill impute omics.tsv out.tsv --columns 'LFQ.*' --missing 0 --transpose
  mpirun -np 4 --bind-to none kinfill impute in.h5 out.h5 --summary run.json

Exit status: 0 done, 1 failed while running, 2 bad usage or input, 75 stopped by
a signal (the same command goes on from the checkpoint).)";

constexpr std::uint64_t kMaxThreads = 1024;

po::options_description describe_options() {
  po::options_description method("The method");
  po::options_description run("The run");
  // clang-format off
  method.add_options()
      ("train", value("FILE"), "take donors from FILE alone, not from INPUT")
      ("train-dataset", value("PATH"), "the table of donors: in FILE, or without --train, in INPUT")
      ("neighbors,k", value("N", "5"), "donors for each gap")
      ("weights", value("KIND", "uniform"), "uniform, or distance to favour nearer donors")
      ("scale", value("KIND", "none"), "standard, minmax or robust, for distances only")
      ("min-shared", value("FRACTION", "0"), "of a row's observed columns that a donor must have")
      ("aggregate", value("KIND", "mean"), "mean or median of the donors' values");
  run.add_options()
      ("indicator", value("FILE"), "write a table with 1 for each filled cell")
      ("donors", value("FILE"), "write each fill's donors, distances and spread")
      ("threads", value("N"), "threads for each rank; by default its fair share of the CPUs")
      ("isa", value("NAME"), "avx512, avx2, sse4 or portable; by default the best this CPU has")
      ("summary", value("FILE"), "write the run's figures as JSON")
      ("checkpoint-every", value("SECONDS", "60"), "how often finished rows are saved")
      ("dry-run", "print the shards, memory and a time estimate, and write nothing")
      ("force", "replace files that exist")
      ("quiet", "print only errors and warnings")
      ("help,h", "print this help");
  // clang-format on
  po::options_description options;
  return options.add(method).add(table_options()).add(run);
}

pipeline::Job make_job(const Arguments& arguments) {
  pipeline::Job job;
  job.tables = table_choices(arguments);
  job.output = arguments.text("OUTPUT");
  if (arguments.has("indicator")) job.indicator = arguments.text("indicator");
  if (arguments.has("donors")) job.donors = arguments.text("donors");
  if (arguments.has("summary")) job.side_outputs.emplace_back(arguments.text("summary"));
  job.options.neighbors = arguments.whole("neighbors", 1, UINT64_MAX);
  job.options.weights = static_cast<Weights>(arguments.choice("weights", {"uniform", "distance"}));
  job.options.scale =
      static_cast<Scale>(arguments.choice("scale", {"none", "standard", "minmax", "robust"}));
  job.options.min_shared = arguments.real("min-shared", 0, 1);
  job.options.aggregate = static_cast<Aggregate>(arguments.choice("aggregate", {"mean", "median"}));
  job.isa = arguments.text("isa");
  if (arguments.has("threads")) job.threads = arguments.whole("threads", 1, kMaxThreads);
  job.checkpoint_seconds = arguments.real("checkpoint-every", 0, 1e9);
  job.force = arguments.has("force");
  return job;
}

}  // namespace

void impute(const comm::Communicator& comm, std::span<const std::string> words, Console& console) {
  const po::options_description options = describe_options();
  const auto arguments = comm::together(comm, [&] {
    return Arguments("impute", words, options, {"INPUT", "OUTPUT"});
  });
  if (arguments.has("help")) return console.answer(fmt::format(kHelp, fmt::streamed(options)));
  if (arguments.has("quiet")) console.be_quiet();
  const pipeline::Job job = comm::together(comm, [&] { return make_job(arguments); });

  if (arguments.has("dry-run")) {
    const pipeline::Forecast forecast = pipeline::forecast(comm, job, console);
    return console.answer(forecast_text(forecast));
  }

  const pipeline::Account account = pipeline::run(comm, job, console);
  console.say(account_text(job, account));
  if (account.tally.left_missing > 0) {
    console.warn(fmt::format("{} left missing, in columns with no value in the training table",
                             counted(account.tally.left_missing, "gap")));
  }
  if (arguments.has("summary")) {
    comm::on_root(comm,
                  [&] { io::write_text(arguments.text("summary"), account_json(job, account)); });
  }
}

}  // namespace kinfill::cli
