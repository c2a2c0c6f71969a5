#include "schema/spelling.hpp"

#include <utf8proc.h>

#include <cctype>
#include <cstdlib>
#include <memory>

namespace kinfill::schema {

std::string plain_spelling(std::string_view level) {
  if (level.size() > 1 && level.ends_with('.')) level.remove_suffix(1);
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                                           UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  utf8proc_uint8_t* folded = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(level.data()),
                                 std::ssize(level), &folded, kOptions);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(folded, std::free);
  return size < 0 ? std::string(level) : std::string(folded, folded + size);  // Not UTF-8.
}

bool is_plain_words(std::string_view level) {
  constexpr std::size_t kShortest = 3;
  const std::string plain = plain_spelling(level);
  if (plain.find_first_of("0123456789") != std::string::npos) return false;
  const auto is_upper = [](unsigned char c) { return std::isupper(c) != 0; };
  const auto is_lower = [](unsigned char c) { return std::islower(c) != 0; };
  for (std::size_t i = 1; i < level.size(); ++i) {
    if (is_lower(level[i - 1]) && is_upper(level[i])) return false;
    if (i > 1 && is_upper(level[i - 2]) && is_upper(level[i - 1]) && is_lower(level[i]))
      return false;
  }
  return plain.size() >= kShortest || plain == "no";
}

}  // namespace kinfill::schema
