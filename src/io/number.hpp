#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Numbers as text.
namespace kinfill::io {

/// Reads a number as people and spreadsheets write it, with `mark` before the decimals: with its
/// digits in groups, a currency sign, a percent sign, or its minus as brackets or at the end.
/// Infinity is a number.
[[nodiscard]] std::optional<double> parse_number(std::string_view text, char mark = '.');

/// Adds the shortest text that reads back as `number`.
void append_number(std::string& text, double number, char mark = '.');

[[nodiscard]] inline std::string format_number(double number) {
  std::string text;
  append_number(text, number);
  return text;
}

/// Whether it is nothing but digits, after any minus.
[[nodiscard]] bool is_integer(std::string_view text);

/// Whether it is an integer whose size is above 2^53, so that a double may not hold it.
[[nodiscard]] bool is_beyond_doubles(std::string_view text);

/// Whether, in a column of numbers, it is a way to say that one is missing.
[[nodiscard]] bool is_gap_word(std::string_view text);

/// `text` without the footnote that statistical offices put after a value: "125 b", "5.6 ep",
/// "7 [p]" or "0.4*". Letters that are usually a unit or a multiple, as in "5 m", are not one.
[[nodiscard]] std::string_view without_flag(std::string_view text);

/// Whether it gives only a bound on a value: "<0.5", "<LOD" or ">100".
[[nodiscard]] bool is_bound(std::string_view text);

/// What follows the sign in a bound such as "<0.5" or "< LOD". It is empty for any other text,
/// and if that has digits but is no number.
[[nodiscard]] std::string_view limit_in(std::string_view text);
/// Its number, or NaN. It may have the other decimal mark, as a column of whole numbers shows none.
[[nodiscard]] double parse_limit(std::string_view limit, char mark);

[[nodiscard]] bool equal_but_for_case(std::string_view a, std::string_view b);

}  // namespace kinfill::io
