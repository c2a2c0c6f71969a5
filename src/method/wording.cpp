#include "method/wording.hpp"

#include <fmt/format.h>

namespace kinfill {

std::string counted(std::uint64_t count, std::string_view noun) {
  const std::string number = fmt::format("{}", fmt::group_digits(count));
  return noun.empty() ? number : fmt::format("{} {}{}", number, noun, count == 1 ? "" : "s");
}

std::string spell_out(const Options& options) {
  if (options.strategy == Strategy::constant)
    return fmt::format("--method constant --fill-value={}", options.fill_value);
  if (options.strategy != Strategy::neighbors)
    return fmt::format("--method {}", name_of(options.strategy));
  return fmt::format(
      "-k {} --weights {} --scale {} --min-shared {}{}{}", options.neighbors,
      name_of(options.weights), name_of(options.scale), options.min_shared,
      options.aggregate == Aggregate::median ? " --aggregate median" : "",
      options.regression > 0 ? fmt::format(" --regression {}", options.regression) : "");
}

}  // namespace kinfill
