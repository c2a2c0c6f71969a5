#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sysexits.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "cli/help.hpp"
#include "core/collectives.hpp"
#include "core/failure.hpp"
#include "host/memory.hpp"
#include "host/signals.hpp"
#include "io/fingerprint.hpp"
#include "io/hdf5/wrapper/hdf5.hpp"
#include "io/publication.hpp"
#include "mpi/session.hpp"
#include "search/kernels/kernels.hpp"

namespace kinfill::cli {
namespace {

std::string version() {
  std::vector<std::string_view> usable;
  for (const Kernels& kernels : usable_kernels()) usable.push_back(kernels.isa);
  return fmt::format("kinfill {}\nMPI: {}\n{}\nInstruction set: {} (this CPU can run {})",
                     KINFILL_VERSION, mpi::library_version(), io::h5::library_version(),
                     usable.front(), fmt::join(usable, ", "));
}

/// Were one of them closed, a file would be opened in its place, and messages written into that.
void occupy_standard_descriptors() {
  int descriptor = 0;
  do descriptor = open("/dev/null", O_RDONLY);
  while (descriptor >= 0 && descriptor <= STDERR_FILENO);
  close(descriptor);
}

/// Collective on `comm`. A launcher can give each rank its own program and command line. They may
/// differ only in what suits the node, and in the paths to files, which are compared by themselves.
void check_ranks_agree(const mpi::Communicator& comm, const Arguments& arguments) {
  std::uint64_t digest = io::fingerprint(KINFILL_VERSION);
  for (const po::option& option : arguments.given()) {
    const std::string& name = option.string_key;
    if (name == "threads" || name == "isa" || name == "quiet") continue;
    const bool is_path = name == "INPUT" || name == "OUTPUT" || name == "train" ||
                         name == "TRAIN" || name == "model";
    digest += io::fingerprint(is_path ? name : fmt::format("{} {}", name, option.value));
  }
  if (comm.all_equal(digest)) return;
  throw AgreedFailure(Cause::bad_input,
                      "the ranks have different options, or different versions of kinfill");
}

void dispatch(const mpi::Communicator& comm, std::span<const std::string> words, Console& console) {
  const std::string command = words.empty() ? "" : words.front();
  for (const Command& each : all_commands()) {
    if (each.name != command) continue;
    const po::options_description options = each.options();
    const auto arguments = together(
        comm, [&] { return Arguments(each.name, words.subspan(1), options, each.operands); });
    check_ranks_agree(comm, arguments);
    if (arguments.has("help")) return console.answer(help_for(each));
    if (arguments.has("quiet")) console.be_quiet();
    for (const char* file : {"summary", "report"}) {
      if (io::standard_stream(arguments.text(file)) == stdout) console.spare_standard_output();
    }
    together(comm, [&] { mpi::check_launcher(comm.size()); });
    return each.run(comm, arguments, console);
  }
  if (command == "--version") return console.answer(version());
  if (command == "--help" || command == "-h") return console.answer(general_help());
  throw AgreedFailure(
      Cause::bad_input,
      fmt::format(
          "{}; use impute, fit, inspect, tune or generate, or see 'kinfill --help'",
          words.empty() ? "no command given" : fmt::format("unknown command '{}'", command)));
}

int exit_status(Cause cause) {
  if (cause == Cause::stopped) return EX_TEMPFAIL;
  return cause == Cause::bad_input ? 2 : 1;
}

int run(std::span<const std::string> words) {
  const mpi::Communicator world(MPI_COMM_WORLD);
  Console console(world.is_root());
  try {
    dispatch(world, words, console);
    return console.finish();
  } catch (const AgreedFailure& failure) {
    console.fail(
        fmt::format("{}{}", failure.cause() == Cause::stopped ? "" : "error: ", failure.what()));
    return exit_status(failure.cause());
  } catch (const std::exception&) {
    // The other ranks know nothing of this one, and may be waiting for it.
    const AgreedFailure failure = describe(std::current_exception());
    Console(true).fail(fmt::format("error: {}", failure.what()));
    if (world.size() > 1) MPI_Abort(MPI_COMM_WORLD, exit_status(failure.cause()));
    return exit_status(failure.cause());
  }
}

}  // namespace
}  // namespace kinfill::cli

int main(int argc, char** argv) {
  // These serve builds and the shell's completion, where MPI may not start.
  const std::string_view first = argc > 1 ? argv[1] : "";
  if ((argc == 2 && first == "--manual") || (argc == 3 && first == "--choices")) {
    kinfill::cli::Console console(true);
    console.answer(argc == 2 ? kinfill::cli::manual() : kinfill::cli::choices_for(argv[2]));
    return console.finish();
  }
  kinfill::cli::occupy_standard_descriptors();
  kinfill::host::catch_signals();
  kinfill::host::return_freed_memory();
  kinfill::io::h5::initialize();
  kinfill::mpi::initialize(argc, argv);
  const int status = kinfill::cli::run(std::vector<std::string>(argv + 1, argv + argc));
  kinfill::mpi::finalize();
  return status;
}
