#include "schema/dates.hpp"

#include <array>
#include <cctype>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>
#include <string_view>
#include <utility>

#include "io/number.hpp"

namespace kinfill::schema {
namespace {

constexpr std::string_view kNumber = "number";
/// As strptime takes them, but for the first.
constexpr std::array<const char*, kTimeSpellings> kDateFormats{
    kNumber.data(), "",          "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d",   "%d/%m/%Y",
    "%m/%d/%Y",     "%d-%m-%Y",  "%m-%d-%Y", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%y",
    "%m-%d-%y",     "%d.%m.%y",  "%y/%m/%d", "%y-%m-%d", "%d-%b-%Y", "%d %b %Y", "%d-%b-%y",
    "%d/%b/%Y",     "%b %d, %Y", "%b %d %Y", "%Y-%b-%d", "%Y-%m",    "%Y/%m",    "%m/%Y",
    "%b %Y",        "%b-%Y",     "%y.%m.%d"};
constexpr std::array kClockFormats{"%H:%M:%S", "%H:%M", "%H.%M.%S", "%H"};
constexpr double kDay = 86400;

std::optional<double> seconds_of(int year, int month, int day) {
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  // A year of two digits must not pass for one of four.
  if (!date.ok() || year < 1000) return {};
  return kDay * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

const char* skip(const char* text, const char* characters) {
  return text + std::strspn(text, characters);
}

/// Takes `word` off the front of `text`, in either case, if it is there.
bool take_word(const char*& text, std::string_view word) {
  if (!io::equal_but_for_case(std::string_view(text).substr(0, word.size()), word)) return false;
  text += word.size();
  return true;
}

/// The seconds since midnight, in UTC if the text names a zone.
std::optional<double> parse_clock(const char* text) {
  std::tm fields{};
  const char* rest = nullptr;
  const std::size_t digits = std::strspn(text, "0123456789");
  if (digits == 4 || digits == 6) {
    rest = strptime(text, digits == 4 ? "%H%M" : "%H%M%S", &fields);
    if (rest != text + digits) return {};
  } else if (std::string_view(text).starts_with("24:00") || std::string_view(text) == "24") {
    rest = skip(text + 2, ":0");
    fields.tm_hour = 24;
  }
  for (const char* format : kClockFormats) {
    if (rest != nullptr) break;
    fields = {};
    rest = strptime(text, format, &fields);
    // "18.30" could be hours with minutes or with decimals.
    if (rest != nullptr && std::strlen(format) < 8 && *rest == '.') rest = nullptr;
  }
  if (rest == nullptr) return {};
  double seconds = 3600.0 * fields.tm_hour + 60.0 * fields.tm_min + fields.tm_sec;
  if (*rest == '.' || *rest == ',') {
    const char* end = skip(rest + 1, "0123456789");
    seconds += io::parse_number("0." + std::string(rest + 1, end)).value_or(0);
    rest = end;
  }
  rest = skip(rest, " ");
  if (take_word(rest, "am")) seconds -= fields.tm_hour == 12 ? kDay / 2 : 0;
  if (take_word(rest, "pm")) seconds += fields.tm_hour < 12 ? kDay / 2 : 0;
  rest = skip(rest, " ");
  if (!take_word(rest, "UTC")) take_word(rest, "GMT");
  if (const char* end = strptime(rest, "%z", &fields)) {
    seconds -= static_cast<double>(fields.tm_gmtoff);
    rest = end;
  }
  return *skip(rest, " ") == '\0' ? std::optional(seconds) : std::nullopt;
}

}  // namespace

std::string_view time_format(std::size_t spelling) { return kDateFormats.at(spelling); }

std::optional<double> parse_time(const std::string& text, std::size_t spelling) {
  const char* format = kDateFormats.at(spelling);
  const char* rest = skip(text.c_str(), " ");
  if (format == kNumber) return io::parse_number(rest);
  if (*format == '\0') return std::strchr(rest, ':') != nullptr ? parse_clock(rest) : std::nullopt;
  std::tm fields{};
  if (std::isalpha(static_cast<unsigned char>(*rest)) != 0) {
    if (const char* end = strptime(rest, "%a", &fields)) rest = skip(end, ", ");
  }
  fields.tm_mday = 1;
  rest = strptime(rest, format, &fields);
  if (rest == nullptr) return {};
  const auto date = seconds_of(1900 + fields.tm_year, 1 + fields.tm_mon, fields.tm_mday);
  const char* clock = skip(rest, " T,_");
  if (!date || *clock == '\0') return date;
  const auto seconds = clock != rest ? parse_clock(clock) : std::nullopt;
  return seconds ? std::optional(*date + *seconds) : std::nullopt;
}

std::optional<double> date_in_digits(double number) {
  if (!(number >= 1800'01 && number < 1e14) || number != std::trunc(number)) return {};
  auto digits = static_cast<std::int64_t>(number);
  if (digits < 1800'01'01) digits = 100 * digits + 1;
  while (digits < 1800'01'01'00'00'00) digits *= 100;
  const auto take = [&] { return static_cast<int>(std::exchange(digits, digits / 100) % 100); };
  const std::array fields{take(), take(), take(), take(), take()};
  const auto [second, minute, hour, day, month] = fields;
  const auto date = seconds_of(static_cast<int>(digits), month, day);
  if (!date || digits > 2200 || hour > 24 || minute > 59 || second > 60) return {};
  return *date + 3600.0 * hour + 60.0 * minute + second;
}

}  // namespace kinfill::schema
