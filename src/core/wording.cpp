#include "core/wording.hpp"

#include <fmt/format.h>

namespace kinfill {

std::string counted(std::uint64_t count, std::string_view noun) {
  const std::string number = fmt::format("{}", fmt::group_digits(count));
  return noun.empty() ? number : fmt::format("{} {}{}", number, noun, count == 1 ? "" : "s");
}

}  // namespace kinfill
