#include <fmt/format.h>
#include <fmt/ostream.h>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/summary.hpp"
#include "comm/agree.hpp"
#include "pipeline/run.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kHelp =
    R"(Usage: [mpirun ... | srun ...] kinfill impute INPUT OUTPUT [options]

Fills every gap (NaN) in a 2-D float dataset of the HDF5 file INPUT from its k
nearest donors. OUTPUT is a copy of INPUT with the gaps filled.

{}
Examples:
  kinfill impute in.h5 out.h5
  kinfill impute test.h5 out.h5 --train train.h5 -k 3 --weights distance
  mpirun -np 4 --bind-to none kinfill impute in.h5 out.h5 --summary run.json

Exit status: 0 done, 1 failed while running, 2 bad usage or input, 75 stopped by
a signal (the same command goes on from the checkpoint).)";

constexpr std::uint64_t kMaxThreads = 1024;

po::options_description describe_options() {
  po::options_description options("Options");
  // clang-format off
  options.add_options()
      ("train", value("FILE"), "take donors from FILE alone, not from INPUT")
      ("dataset", value("PATH"), "the table in INPUT, if it has several")
      ("train-dataset", value("PATH"), "the table of donors: in FILE, or without --train, in INPUT")
      ("neighbors,k", value("N", "5"), "donors for each gap")
      ("weights", value("KIND", "uniform"), "uniform, or distance to favour nearer donors")
      ("threads", value("N"), "threads for each rank; by default its fair share of the CPUs")
      ("isa", value("NAME"), "avx512, avx2, sse4 or portable; by default the best this CPU has")
      ("summary", value("FILE"), "write the run's figures as JSON")
      ("checkpoint-every", value("SECONDS", "60"), "how often finished rows are saved")
      ("dry-run", "print the shards, memory and a time estimate, and write nothing")
      ("force", "replace OUTPUT if it exists")
      ("quiet", "print only errors and warnings")
      ("help,h", "print this help");
  // clang-format on
  return options;
}

pipeline::Job make_job(const Arguments& arguments) {
  pipeline::Job job;
  job.input = {arguments.text("INPUT"), arguments.text("dataset")};
  job.output = arguments.text("OUTPUT");
  if (arguments.has("train") || arguments.has("train-dataset")) {
    job.train = {arguments.text(arguments.has("train") ? "train" : "INPUT"),
                 arguments.text("train-dataset")};
  }
  if (arguments.has("summary")) job.side_outputs.emplace_back(arguments.text("summary"));
  job.options.neighbors = arguments.whole("neighbors", 1, UINT64_MAX);
  job.options.weights = static_cast<Weights>(arguments.choice("weights", {"uniform", "distance"}));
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
    console.started(forecast.shape);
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
