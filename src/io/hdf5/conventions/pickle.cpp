#include "io/hdf5/conventions/pickle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cstdint>
#include <map>
#include <span>

namespace kinfill::io {
namespace {

void append_utf8(std::string& text, std::uint32_t point) {
  const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>((trailing == 0 ? 0 : 0xFF80 >> trailing) | point >> 6 * trailing);
  for (int i = trailing; i-- > 0;) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3F));
}

/// Pickled text is Latin-1, with \uXXXX or \UXXXXXXXX for the rest.
std::string unescape(std::string_view raw) {
  std::string text;
  while (!raw.empty()) {
    std::uint32_t point = static_cast<unsigned char>(raw[0]);
    const std::string_view unit = raw.substr(0, raw.starts_with("\\u")   ? 6
                                                : raw.starts_with("\\U") ? 10
                                                                         : 1);
    if (unit.size() > 1) std::from_chars(unit.begin() + 2, unit.end(), point, 16);
    append_utf8(text, point);
    raw.remove_prefix(unit.size());
  }
  return text;
}

}  // namespace

std::vector<std::string> unpickle_names(std::string_view pickle) {
  constexpr std::size_t kLongestName = 1024;
  if (!pickle.starts_with("(lp0\n")) return {};
  pickle.remove_prefix(5);
  std::vector<std::string> stack;  // The list's items, and above them those being put together.
  std::vector<std::size_t> marks;
  std::map<std::string_view, std::string> memo;
  const auto argument = [&] {
    const std::string_view line = pickle.substr(0, pickle.find('\n'));
    pickle.remove_prefix(std::min(pickle.size(), line.size() + 1));
    return line;
  };
  while (!pickle.empty()) {
    const char operation = pickle.front();
    pickle.remove_prefix(1);
    if (operation == '.') return stack;
    if (operation == '(') {
      marks.push_back(stack.size());
    } else if (operation == 'V') {
      stack.push_back(unescape(argument()));
    } else if (operation == 'I' || operation == 'F') {
      stack.emplace_back(argument());
    } else if (operation == 'S') {
      const std::string_view quoted = argument();
      stack.emplace_back(quoted.size() < 2 ? "" : quoted.substr(1, quoted.size() - 2));
    } else if (operation == 'p' && !stack.empty()) {
      memo[argument()] = stack.back();
    } else if (operation == 'g') {
      stack.push_back(memo[argument()]);
    } else if (operation == 't' && !marks.empty() && marks.back() <= stack.size()) {
      std::string joined =
          fmt::format("{}", fmt::join(std::span(stack).subspan(marks.back()), "."));
      stack.resize(marks.back());
      stack.push_back(std::move(joined));
      marks.pop_back();
    } else if (operation != 'a') {
      break;
    }
    if (!stack.empty() && stack.back().size() > kLongestName) break;
  }
  return {};
}

}  // namespace kinfill::io
