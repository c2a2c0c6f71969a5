#pragma once

#include <span>
#include <string>

#include "cli/console.hpp"
#include "comm/communicator.hpp"

/// Each command is collective on `comm`, and takes the words after its name.
namespace kinfill::cli {

void impute(const comm::Communicator& comm, std::span<const std::string> words, Console& console);
void tune(const comm::Communicator& comm, std::span<const std::string> words, Console& console);
void inspect(const comm::Communicator& comm, std::span<const std::string> words, Console& console);
void generate(const comm::Communicator& comm, std::span<const std::string> words, Console& console);

}  // namespace kinfill::cli
