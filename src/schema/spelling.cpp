#include "schema/spelling.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <memory>

namespace kinfill::schema {
namespace {

/// As "mW" and "AaBb" have, which nobody types by accident.
bool has_inner_capital(const std::string& level) {
  const auto rises = [](unsigned char a, unsigned char b) {
    return std::islower(a) != 0 && std::isupper(b) != 0;
  };
  return std::ranges::adjacent_find(level, rises) != level.end();
}

}  // namespace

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

bool does_case_matter(std::span<const std::string> levels) {
  constexpr std::size_t kLongestCode = 2;
  constexpr std::size_t kMostShortSlips = 4;  // As of "M" and "F", or "Y" and "N".
  std::map<std::string, const std::string*> firsts;
  std::size_t short_clashes = 0;
  for (const std::string& level : levels) {
    const auto [first, is_new] = firsts.emplace(plain_spelling(level), &level);
    if (is_new) continue;
    if (level.size() <= 2 * kLongestCode &&
        (has_inner_capital(level) || has_inner_capital(*first->second)))
      return true;
    short_clashes += level.size() <= kLongestCode ? 1 : 0;
  }
  return short_clashes > kMostShortSlips || (firsts.size() == 1 && levels.size() > 1);
}

}  // namespace kinfill::schema
