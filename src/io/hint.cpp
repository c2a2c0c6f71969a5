#include "io/hint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace kinfill::io {

std::string shell_word(std::string_view word) {
  const auto harmless = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,/:@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, harmless)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::string cite(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::size_t end = std::min({text.size(), kLongest, text.find_first_of("\r\n")});
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;  // Within a character.
  return fmt::format("'{}{}'", text.substr(0, end), end < text.size() ? "..." : "");
}

}  // namespace kinfill::io
