#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sysexits.h>

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "comm/agree.hpp"
#include "comm/session.hpp"
#include "io/hdf5/hdf5.hpp"
#include "pipeline/signals.hpp"
#include "search/kernels.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kHelp =
    R"(kinfill fills the gaps in a table from each row's nearest neighbours, exactly.

Usage:
  kinfill impute INPUT OUTPUT [options]   fill the gaps of a CSV or HDF5 table
  kinfill inspect INPUT [options]         show its columns, gaps and likely pitfalls
  kinfill tune INPUT [options]            find the best settings, and their error
  kinfill generate OUTPUT [options]       write a table to try it on
  kinfill COMMAND --help                  list a command's options
  kinfill --version

Examples:
  kinfill impute data.csv filled.csv --auto --report report.html
  kinfill generate table.h5 --rows 1000000 --columns 8
  kinfill impute table.h5 filled.h5 -k 10 --weights distance
  mpirun -np 4 --bind-to none kinfill impute table.h5 filled.h5)";

std::string version() {
  std::vector<std::string_view> usable;
  for (const Kernels& kernels : usable_kernels()) usable.push_back(kernels.isa);
  return fmt::format("kinfill {}\nMPI: {}\n{}\nInstruction set: {} (this CPU can run {})",
                     KINFILL_VERSION, comm::library_version(), io::h5::library_version(),
                     usable.front(), fmt::join(usable, ", "));
}

void dispatch(const comm::Communicator& comm, std::span<const std::string> words,
              Console& console) {
  const std::string command = words.empty() ? "" : words.front();
  if (command == "impute") return impute(comm, words.subspan(1), console);
  if (command == "inspect") return inspect(comm, words.subspan(1), console);
  if (command == "tune") return tune(comm, words.subspan(1), console);
  if (command == "generate") return generate(comm, words.subspan(1), console);
  if (command == "--version") return console.answer(version());
  if (command == "--help" || command == "-h") return console.answer(kHelp);
  throw comm::AgreedFailure(
      comm::Cause::bad_input,
      fmt::format(
          "{}; use impute, inspect, tune or generate, or see 'kinfill --help'",
          words.empty() ? "no command given" : fmt::format("unknown command '{}'", command)));
}

int exit_status(comm::Cause cause) {
  if (cause == comm::Cause::stopped) return EX_TEMPFAIL;
  return cause == comm::Cause::bad_input ? 2 : 1;
}

int run(std::span<const std::string> words) {
  const comm::Communicator world(MPI_COMM_WORLD);
  Console console(world.is_root());
  try {
    dispatch(world, words, console);
    return 0;
  } catch (const comm::AgreedFailure& failure) {
    console.fail(fmt::format(
        "{}{}", failure.cause() == comm::Cause::stopped ? "" : "error: ", failure.what()));
    return exit_status(failure.cause());
  } catch (const std::exception&) {
    // The other ranks know nothing of this one, and may be waiting for it.
    const comm::AgreedFailure failure = comm::describe(std::current_exception());
    Console(true).fail(fmt::format("error: {}", failure.what()));
    if (world.size() > 1) MPI_Abort(MPI_COMM_WORLD, exit_status(failure.cause()));
    return exit_status(failure.cause());
  }
}

}  // namespace
}  // namespace kinfill::cli

int main(int argc, char** argv) {
  kinfill::pipeline::catch_signals();
  kinfill::io::h5::initialize();
  kinfill::comm::initialize(argc, argv);
  const int status = kinfill::cli::run(std::vector<std::string>(argv + 1, argv + argc));
  kinfill::comm::finalize();
  return status;
}
