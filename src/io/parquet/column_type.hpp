#pragma once

#include <arrow/util/decimal.h>
#include <parquet/schema.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "io/sheet.hpp"

namespace kinfill::io::pq {

/// What the cells of a column mean. A `Cell` is the C++ type of its physical type.
class ColumnType {
 public:
  /// For a field at the top of a schema.
  explicit ColumnType(const parquet::schema::Node& field);

  /// Says that its integers are no plain quantities, as those of a duration are not.
  void make_opaque() {
    if (is_whole()) meaning_ = kOpaque;
  }

  /// Dates, times and opaque integers are labels, and true and false are text.
  [[nodiscard]] Kind kind() const;
  /// Whether the file says only that every cell is null.
  [[nodiscard]] bool is_null() const { return meaning_ == kNull; }
  [[nodiscard]] bool is_whole() const { return meaning_ == kFixedPoint && scale_ == 0; }
  /// How many decimals it keeps, unless it is a float, or no number.
  [[nodiscard]] std::optional<int> decimals() const {
    return meaning_ == kFixedPoint ? std::optional(scale_) : std::nullopt;
  }

  /// NaN unless the column has numbers.
  template <class Cell>
  [[nodiscard]] double number(const Cell& cell) const {
    if constexpr (std::is_floating_point_v<Cell>) {
      return cell;
    } else if constexpr (std::is_integral_v<Cell> && std::is_signed_v<Cell>) {
      if (is_whole() && is_signed_) return static_cast<double>(cell);
    }
    return meaning_ == kFixedPoint ? nearest_double(integer_in(cell)) : kGap;
  }

  /// With every digit. It is empty for NaN.
  template <class Cell>
  [[nodiscard]] std::string text(const Cell& cell) const {
    if constexpr (std::is_floating_point_v<Cell>) {
      return real_text(cell);
    } else if constexpr (std::is_same_v<Cell, parquet::ByteArray>) {
      if (meaning_ == kText) return {reinterpret_cast<const char*>(cell.ptr), cell.len};
    }
    return integer_text(integer_in(cell));
  }

  /// What `number` gives for a float that was meant to be `value`.
  [[nodiscard]] double as_stored(double value) const;

  // These give the bytes of a cell, or nothing if the column cannot hold it.
  /// The number is rounded to the nearest that the column has.
  [[nodiscard]] std::optional<std::string> encode(double number) const;
  [[nodiscard]] std::optional<std::string> encode(const std::string& level) const;

 private:
  enum Meaning : std::uint8_t {
    kOther,
    kNull,
    kReal,
    kFixedPoint,  ///< An integer or a decimal.
    kOpaque,
    kBoolean,
    kText,
    kDate,
    kTime,
    kTimestamp
  };
  using Integer = arrow::Decimal128;

  template <class Cell>
  [[nodiscard]] Integer integer_in(const Cell& cell) const {
    if constexpr (std::is_same_v<Cell, parquet::ByteArray>) {
      return big_endian(cell.ptr, static_cast<int>(cell.len));
    } else if constexpr (std::is_same_v<Cell, parquet::FLBA>) {
      return big_endian(cell.ptr, length_);
    } else if constexpr (std::is_same_v<Cell, parquet::Int96>) {
      return nanoseconds_in(cell);
    } else if constexpr (std::is_integral_v<Cell> && std::is_signed_v<Cell>) {
      return is_signed_ ? Integer(cell) : Integer(static_cast<std::make_unsigned_t<Cell>>(cell));
    } else {
      return {cell != 0};
    }
  }
  [[nodiscard]] static Integer big_endian(const std::uint8_t* bytes, int size);
  [[nodiscard]] static Integer nanoseconds_in(const parquet::Int96& cell);
  [[nodiscard]] double nearest_double(const Integer& integer) const;
  [[nodiscard]] std::string real_text(double cell) const;
  [[nodiscard]] std::string integer_text(const Integer& integer) const;
  [[nodiscard]] std::string time_text(const Integer& ticks) const;
  [[nodiscard]] std::optional<std::string> encode(const Integer& integer) const;

  Meaning meaning_ = kOther;
  parquet::Type::type physical_ = parquet::Type::UNDEFINED;
  bool is_signed_ = true;
  bool is_utc_ = false;
  int length_ = 0;  ///< Of a fixed array of bytes.
  int scale_ = 0;   ///< The stored integer counts in 10^-scale, of a unit or of a second.
  Integer lowest_;
  Integer highest_;
};

}  // namespace kinfill::io::pq
