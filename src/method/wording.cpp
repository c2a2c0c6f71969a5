#include "method/wording.hpp"

#include <fmt/format.h>

namespace kinfill {

std::string spell_out(const Options& options) {
  if (options.strategy == Strategy::constant)
    return fmt::format("--method constant --fill-value={}", options.fill_value);
  if (options.strategy != Strategy::neighbors)
    return fmt::format("--method {}", name_of(options.strategy));
  return fmt::format("-k {} --weights {} --scale {} --min-shared {}{}", options.neighbors,
                     name_of(options.weights), name_of(options.scale), options.min_shared,
                     options.aggregate == Aggregate::median ? " --aggregate median" : "");
}

}  // namespace kinfill
