#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.hpp"

/// What Linux and the batch system say about this process.
namespace kinfill::host {

using io::environment;

/// The whole number that `text` starts with, if any.
[[nodiscard]] std::optional<std::uint64_t> leading_number(std::string_view text);

/// This process's control groups for one controller, and all their ancestors, in either version.
[[nodiscard]] std::vector<io::Path> control_groups(std::string_view controller);

[[nodiscard]] std::uint64_t peak_memory_bytes();

/// Such as "1.5 GiB".
[[nodiscard]] std::string format_bytes(double bytes);

}  // namespace kinfill::host
