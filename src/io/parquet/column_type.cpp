#include "io/parquet/column_type.hpp"

#include <arrow/result.h>
#include <arrow/util/utf8.h>
#include <fmt/format.h>
#include <parquet/exception.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>

#include "io/number.hpp"

namespace kinfill::io::pq {
namespace {

constexpr int kMostDigits = arrow::Decimal128::kMaxPrecision;
constexpr int kMostBytes = sizeof(arrow::Decimal128);
constexpr std::int64_t kSecondsPerDay = 86400;
constexpr int kNanosecondDigits = 9;

int digits_of(parquet::LogicalType::TimeUnit::unit unit) {
  using Unit = parquet::LogicalType::TimeUnit;
  return unit == Unit::MILLIS ? 3 : unit == Unit::MICROS ? 6 : kNanosecondDigits;
}

template <class Value>
std::string bytes_of(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The quotient, rounded down, and the remainder.
std::pair<arrow::Decimal128, std::int64_t> divide_down(const arrow::Decimal128& dividend,
                                                       const arrow::Decimal128& divisor) {
  const arrow::Decimal128 remainder = (dividend % divisor + divisor) % divisor;
  return {(dividend - remainder) / divisor, static_cast<std::int64_t>(remainder.low_bits())};
}

std::string date_text(const arrow::Decimal128& count) {
  constexpr int kMostDigitsOfDays = 7;  // Programs write a far later date to mean "never".
  if (!count.FitsInPrecision(kMostDigitsOfDays))
    return count.IsNegative() ? "-infinity" : "infinity";
  const auto days = static_cast<std::int64_t>(count.low_bits());
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

}  // namespace

ColumnType::ColumnType(const parquet::schema::Node& field) {
  if (!field.is_primitive() || field.is_repeated()) return;
  const auto& leaf = static_cast<const parquet::schema::PrimitiveNode&>(field);
  const parquet::LogicalType& logical = *leaf.logical_type();
  physical_ = leaf.physical_type();
  length_ = leaf.type_length();
  const bool is_integer = physical_ == parquet::Type::INT32 || physical_ == parquet::Type::INT64;
  if (logical.is_null()) {
    meaning_ = kNull;
  } else if (logical.is_decimal()) {
    const auto& decimal = static_cast<const parquet::DecimalLogicalType&>(logical);
    if (decimal.precision() > kMostDigits || length_ > kMostBytes) return;
    meaning_ = kFixedPoint;
    scale_ = decimal.scale();
    highest_ = Integer::GetScaleMultiplier(decimal.precision()) - 1;
    lowest_ = -highest_;
  } else if (logical.is_int() || (logical.is_none() && is_integer)) {
    int bits = physical_ == parquet::Type::INT32 ? 32 : 64;
    if (logical.is_int()) {
      bits = static_cast<const parquet::IntLogicalType&>(logical).bit_width();
      is_signed_ = static_cast<const parquet::IntLogicalType&>(logical).is_signed();
    }
    meaning_ = kFixedPoint;
    highest_ = (Integer(1) << (is_signed_ ? bits - 1 : bits)) - 1;
    lowest_ = is_signed_ ? Integer(-highest_ - 1) : Integer(0);
  } else if (logical.is_date()) {
    meaning_ = kDate;
  } else if (logical.is_time()) {
    meaning_ = kTime;
    scale_ = digits_of(static_cast<const parquet::TimeLogicalType&>(logical).time_unit());
  } else if (logical.is_timestamp()) {
    const auto& stamp = static_cast<const parquet::TimestampLogicalType&>(logical);
    meaning_ = kTimestamp;
    scale_ = digits_of(stamp.time_unit());
    is_utc_ = stamp.is_adjusted_to_utc();
  } else if (physical_ == parquet::Type::INT96) {
    meaning_ = kTimestamp;
    scale_ = kNanosecondDigits;
  } else if (logical.is_string() || logical.is_enum()) {
    meaning_ = kText;
  } else if (physical_ == parquet::Type::BOOLEAN) {
    meaning_ = kBoolean;
  } else if (physical_ == parquet::Type::FLOAT || physical_ == parquet::Type::DOUBLE) {
    meaning_ = kReal;
  }
}

Kind ColumnType::kind() const {
  if (meaning_ == kReal || meaning_ == kFixedPoint || meaning_ == kNull) return Kind::number;
  if (meaning_ == kText || meaning_ == kBoolean) return Kind::text;
  return meaning_ == kOther ? Kind::other : Kind::label;
}

ColumnType::Integer ColumnType::big_endian(const std::uint8_t* bytes, int size) {
  PARQUET_ASSIGN_OR_THROW(const Integer integer, Integer::FromBigEndian(bytes, size));
  return integer;
}

/// It has the nanoseconds since midnight, and then the Julian day.
ColumnType::Integer ColumnType::nanoseconds_in(const parquet::Int96& cell) {
  std::int64_t within_day = 0;
  std::memcpy(&within_day, &cell, sizeof within_day);
  const Integer seconds =
      (std::int64_t{cell.value[2]} - parquet::kJulianToUnixEpochDays) * kSecondsPerDay;
  return seconds.IncreaseScaleBy(kNanosecondDigits) + within_day;
}

/// The same double as its text would give.
double ColumnType::nearest_double(const Integer& integer) const {
  // Both are exact as doubles then, so their quotient is rounded once.
  constexpr int kMostExactDigits = 15;
  if (scale_ <= kMostExactDigits && integer.FitsInPrecision(kMostExactDigits)) {
    return static_cast<double>(static_cast<std::int64_t>(integer.low_bits())) /
           static_cast<double>(Integer::GetScaleMultiplier(scale_).low_bits());
  }
  return parse_number(integer.ToString(scale_)).value();
}

double ColumnType::as_stored(double value) const {
  const bool narrows =
      physical_ == parquet::Type::FLOAT && std::abs(value) <= std::numeric_limits<float>::max();
  return narrows ? static_cast<float>(value) : value;
}

std::string ColumnType::real_text(double cell) const {
  if (is_gap(cell)) return {};
  if (physical_ != parquet::Type::FLOAT || std::isinf(cell)) return format_number(cell + 0.0);
  return fmt::format("{}", static_cast<float>(cell) + 0.0F);
}

std::string ColumnType::integer_text(const Integer& integer) const {
  if (meaning_ == kFixedPoint || meaning_ == kOpaque) return integer.ToString(scale_);
  if (meaning_ == kBoolean) return integer == 0 ? "false" : "true";
  if (meaning_ == kDate) return date_text(integer);
  return meaning_ == kTime || meaning_ == kTimestamp ? time_text(integer) : std::string();
}

std::string ColumnType::time_text(const Integer& ticks) const {
  const auto [seconds, fraction] = divide_down(ticks, Integer::GetScaleMultiplier(scale_));
  const auto [days, clock] = divide_down(seconds, kSecondsPerDay);
  return fmt::format("{}{:02}:{:02}:{:02}{}{}", meaning_ == kTime ? "" : date_text(days) + " ",
                     clock / 3600, clock / 60 % 60, clock % 60,
                     fraction == 0 ? "" : fmt::format(".{:0{}}", fraction, scale_),
                     is_utc_ ? "Z" : "");
}

std::optional<std::string> ColumnType::encode(const Integer& integer) const {
  if (integer < lowest_ || integer > highest_) return {};
  if (physical_ == parquet::Type::INT32)
    return bytes_of(static_cast<std::uint32_t>(integer.low_bits()));
  if (physical_ == parquet::Type::INT64) return bytes_of(integer.low_bits());
  std::string bytes = bytes_of(integer.low_bits()) + bytes_of(integer.high_bits());
  if (physical_ == parquet::Type::FIXED_LEN_BYTE_ARRAY)
    bytes.resize(static_cast<std::size_t>(length_));
  std::ranges::reverse(bytes);
  return bytes;
}

std::optional<std::string> ColumnType::encode(double number) const {
  if (meaning_ == kReal) {
    if (physical_ == parquet::Type::DOUBLE) return bytes_of(number);
    if (std::abs(number) > std::numeric_limits<float>::max()) return {};
    return bytes_of(static_cast<float>(number));
  }
  if (meaning_ != kFixedPoint) return {};
  const auto integer =
      Integer::FromReal(scale_ == 0 ? std::nearbyint(number) : number, kMostDigits, scale_);
  return integer.ok() ? encode(*integer) : std::nullopt;
}

std::optional<std::string> ColumnType::encode(const std::string& level) const {
  if (meaning_ == kText) {
    arrow::util::InitializeUTF8();
    return arrow::util::ValidateUTF8(level) ? std::optional(level) : std::nullopt;
  }
  if (meaning_ == kBoolean) {
    const bool is_true = equal_but_for_case(level, "true");
    if (is_true || equal_but_for_case(level, "false")) return bytes_of(is_true);
  }
  if (const auto number = parse_number(level); number && meaning_ == kReal) return encode(*number);
  Integer integer;
  int digits = 0;
  int scale = 0;
  if (meaning_ != kFixedPoint || !Integer::FromString(level, &integer, &digits, &scale).ok() ||
      std::max({digits, scale, digits - scale + scale_}) > kMostDigits)
    return {};
  const auto exact = integer.Rescale(scale, scale_);
  return exact.ok() ? encode(*exact) : std::nullopt;
}

}  // namespace kinfill::io::pq
