#include "host/process.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <sstream>

namespace kinfill::host {

std::optional<std::uint64_t> leading_number(std::string_view text) {
  std::uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) return {};
  return number;
}

std::vector<io::Path> control_groups(std::string_view controller) {
  std::vector<io::Path> groups;
  std::istringstream lines(io::read_text("/proc/self/cgroup"));
  // A line is "id:controllers:path", with no controllers in version 2.
  for (std::string id, names, path; std::getline(lines, id, ':') &&
                                    std::getline(lines, names, ':') && std::getline(lines, path);) {
    const bool has_it =
        ("," + names + ",").find(fmt::format(",{},", controller)) != std::string::npos;
    if (!names.empty() && !has_it) continue;
    groups.push_back(io::Path("/sys/fs/cgroup") / names);
    for (const io::Path& name : io::Path(path).relative_path()) {
      groups.push_back(groups.back() / name);
    }
  }
  return groups;
}

std::uint64_t peak_memory_bytes() {
  // Unlike getrusage's figure, this one does not carry over from the process that started us.
  std::istringstream status(io::read_text("/proc/self/status"));
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  double amount = bytes / 1024;
  for (; amount >= 1000 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, amount < 100 ? 1 : 0, kUnits[unit]);
}

}  // namespace kinfill::host
