#include "io/number.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace kinfill::io {
namespace {

using namespace std::string_view_literals;

constexpr std::array kMinuses{"-"sv, "\u2212"sv};
constexpr std::array kSpaces{" "sv, "\u00A0"sv, "\u202F"sv, "\u2009"sv, "\xA0"sv};
constexpr std::array kCurrencies{
    "$"sv,      "\u20AC"sv, "\u00A3"sv, "\u00A5"sv,
    "\u20B9"sv, "\x80"sv,   "\xA3"sv};  // The last two are from Windows-1252.
constexpr std::array kApostrophes{"'"sv, "\u2019"sv};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

template <class Words>
bool drop_front(std::string_view& text, const Words& words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text.starts_with(word) && (text.remove_prefix(word.size()), true);
  });
}

template <class Words>
bool drop_back(std::string_view& text, const Words& words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text.ends_with(word) && (text.remove_suffix(word.size()), true);
  });
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<double> parse_plain(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (end != text.end() || error == std::errc::invalid_argument || std::isnan(number)) return {};
  // Out of range, this gives the infinity or the zero that from_chars withholds.
  return error == std::errc{} ? number : std::strtod(std::string(text).c_str(), nullptr);
}

/// Moves the digits before the decimal mark to `plain`. Groups have three digits or, as in India,
/// two in all but the last; the first is short, and does not start with zero.
bool take_whole_part(std::string_view& text, char mark, std::string& plain) {
  const std::string_view first = take_digits(text);
  plain += first;
  const std::array other_mark{mark == '.' ? ","sv : "."sv};
  std::size_t last_size = 3;
  while (drop_front(text, other_mark) || drop_front(text, kSpaces) ||
         drop_front(text, kApostrophes)) {
    const std::string_view group = take_digits(text);
    last_size = group.size();
    if (first.empty() || first.size() > 3 || first[0] == '0' || last_size < 2 || last_size > 3) {
      return false;
    }
    plain += group;
  }
  return last_size == 3;
}

std::optional<double> parse_dressed(std::string_view text, char mark) {
  bool negative = false;
  const auto drop_currency = [&] {
    if (drop_front(text, kCurrencies))
      while (drop_front(text, kSpaces)) {
      }
  };
  drop_currency();
  if (text.size() > 2 && text.front() == '(' && text.back() == ')') {
    negative = true;
    text = text.substr(1, text.size() - 2);
  } else if (!drop_front(text, std::array{"+"sv})) {
    negative = drop_front(text, kMinuses) || drop_back(text, kMinuses);
  }
  drop_currency();
  const bool percent = drop_back(text, std::array{"%"sv});
  if (percent || drop_back(text, kCurrencies)) drop_back(text, kSpaces);

  thread_local std::string plain;
  plain.assign(negative ? 1 : 0, '-');
  if (!take_whole_part(text, mark, plain)) return {};
  if (text.starts_with(mark)) {
    text.remove_prefix(1);
    (plain += '.') += take_digits(text);
  }
  if (text.starts_with('-')) return {};
  plain += text;  // An exponent, or whatever makes it no number.
  if (text.find('.') != std::string_view::npos) return {};
  return parse_plain(percent ? plain += "e-2" : plain);
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char mark) {
  // Of words, only "inf" and "infinity" are numbers.
  if (text.empty() || (is_letter(text.front()) && text.front() != 'i' && text.front() != 'I'))
    return {};
  if (mark == '.') {
    if (const auto number = parse_plain(text)) return number;
  }
  return parse_dressed(text, mark);
}

void append_number(std::string& text, double number, char mark) {
  std::array<char, 32> digits;
  char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), number);
  std::replace(digits.data(), end, '.', mark);
  text.append(digits.data(), end);
}

bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

bool is_beyond_doubles(std::string_view text) {
  constexpr std::string_view kHighest = "9007199254740992";
  if (text.size() < kHighest.size() || !is_integer(text)) return false;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of("-0")));
  return text.size() == kHighest.size() ? text > kHighest : text.size() > kHighest.size();
}

bool is_gap_word(std::string_view text) {
  constexpr std::array kWords{"NA"sv,     "N/A"sv,     "#N/A"sv,    "NaN"sv,    "null"sv,
                              "None"sv,   "-NaN"sv,    "<NA>"sv,    "\u2013"sv, "\u2014"sv,
                              "\u2026"sv, "#DIV/0!"sv, "#VALUE!"sv, "#REF!"sv,  "#NAME?"sv,
                              "#NUM!"sv,  "#NULL!"sv,  "#SPILL!"sv, "#CALC!"sv, "#ERROR!"sv};
  if (text.empty()) return true;
  if (is_digit(text.front()) || is_digit(text.back())) return text.starts_with("Err:");
  if (is_letter(text.front()) && text.front() != 'N' && text.front() != 'n') return false;
  const bool is_one_mark = text.find_first_not_of(text.front()) == std::string_view::npos;
  if (is_one_mark) return ".:-*?#"sv.find(text.front()) != std::string_view::npos;
  // Stata's and SAS's kinds of gap, and Eurostat's gap with a flag.
  if (text.size() == 2 && text[0] == '.') return is_letter(text[1]) || text[1] == '_';
  if (text.starts_with(": ")) return std::ranges::all_of(text.substr(2), is_letter);
  return std::ranges::any_of(kWords, [&](auto word) { return equal_but_for_case(text, word); });
}

std::string_view without_flag(std::string_view text) {
  if (text.empty() || is_digit(text.back()) || is_letter(text.front())) return text;
  std::string_view rest = text;
  if (rest.ends_with('*')) {
    rest = rest.substr(0, rest.find_last_not_of('*') + 1);
  } else if (rest.size() > 3 && is_letter(rest.end()[-2]) &&
             ((rest.end()[-3] == '[' && rest.back() == ']') ||
              (rest.end()[-3] == '(' && rest.back() == ')'))) {
    rest.remove_suffix(3);
  } else {
    // Several letters come in the order of the alphabet, unlike those of most units.
    const std::string_view flag = rest.substr(rest.rfind(' ') + 1);
    if (flag.size() > 3 || flag.size() == rest.size() || flag == "bn" ||
        flag.find_first_not_of("abcdefinprsuvzEPR") != std::string_view::npos ||
        std::ranges::adjacent_find(flag, std::greater_equal()) != flag.end())
      return text;
    rest.remove_suffix(flag.size());
  }
  drop_back(rest, kSpaces);
  return rest;
}

bool is_bound(std::string_view text) {
  return drop_front(text, std::array{"<"sv, ">"sv, "\u2264"sv, "\u2265"sv}) && !text.empty() &&
         text.find('>') == std::string_view::npos;
}

std::string_view limit_in(std::string_view text) {
  if (!is_bound(text) || !drop_front(text, std::array{"<="sv, "<"sv, "\u2264"sv})) return {};
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  const bool has_digit = text.find_first_of("0123456789") != std::string_view::npos;
  return !has_digit || parse_number(text, '.') || parse_number(text, ',') ? text : "";
}

double parse_limit(std::string_view limit, char mark) {
  const char other = mark == '.' ? ',' : '.';
  const bool has_other = !parse_number(limit, mark) || limit.starts_with(std::string{'0', other});
  return parse_number(limit, has_other ? other : mark).value_or(std::nan(""));
}

bool equal_but_for_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || strncasecmp(a.data(), b.data(), a.size()) == 0);
}

}  // namespace kinfill::io
