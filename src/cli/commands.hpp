#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "mpi/communicator.hpp"

namespace kinfill::cli {

struct Command {
  std::string_view name;
  std::vector<const char*> operands;
  std::string_view purpose;  ///< In a few words.
  std::string_view description;
  std::string_view examples;  ///< One on each line.
  po::options_description (*options)();
  /// Collective on the communicator.
  void (*run)(const mpi::Communicator&, const Arguments&, Console&);
};

[[nodiscard]] Command impute_command();
[[nodiscard]] Command fit_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command tune_command();
[[nodiscard]] Command generate_command();

[[nodiscard]] inline std::array<Command, 5> all_commands() {
  return {impute_command(), fit_command(), inspect_command(), tune_command(), generate_command()};
}

}  // namespace kinfill::cli
