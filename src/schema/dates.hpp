#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// Dates and times of day as text.
namespace kinfill::schema {

/// The ways to write one. A column keeps to one of them.
inline constexpr std::size_t kTimeSpellings = 31;

/// A spelling as strptime takes it, or "number".
[[nodiscard]] std::string_view time_format(std::size_t spelling);

/// The seconds since 1970 of a date, which may have a weekday before it, and a time of day and a
/// zone after it. Some spellings are instead for a time of day alone, or for a plain number.
[[nodiscard]] std::optional<double> parse_time(const std::string& text, std::size_t spelling);

/// The same for a number such as 200403, 20040310 or 200403101800, if it is one.
[[nodiscard]] std::optional<double> date_in_digits(double number);

}  // namespace kinfill::schema
