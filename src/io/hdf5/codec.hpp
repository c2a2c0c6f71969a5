#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/wrapper/cell_type.hpp"
#include "io/hdf5/wrapper/text_type.hpp"
#include "io/sheet.hpp"

namespace kinfill::io {

/// What the bytes of a cell mean. It is a number, a text, or neither.
struct Codec {
  explicit Codec(hid_t type);

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] bool is_packed() const { return scale != 1 || offset != 0; }
  [[nodiscard]] bool is_plain_integer() const {
    return number && number->form != CellType::kReal && !is_packed();
  }
  /// Whether it is a float whose every value means itself.
  [[nodiscard]] bool is_plain_float() const;

  /// NaN for a gap.
  [[nodiscard]] double load(const std::byte* cell) const {
    const double raw = number.value().load(cell);
    if (!is_valid(raw) && !only_rounds_to_gap(cell)) return kGap;
    return is_packed() ? raw * scale + offset : raw;
  }
  /// Whether it is a gap for no other reason than that it lies outside the valid range.
  [[nodiscard]] bool is_out_of_range(const std::byte* cell) const;
  /// Empty for a gap.
  [[nodiscard]] std::string load_text(const std::byte* cell) const;
  /// What `load` gives for a cell that was meant to be `value`.
  [[nodiscard]] double as_stored(double value) const;

  /// The nearest number that the stored type has, were its range endless.
  [[nodiscard]] double nearest_raw(double raw) const;

  /// These return false if the cell cannot hold it.
  [[nodiscard]] bool store(double value, std::byte* cell) const;
  [[nodiscard]] bool store_text(const std::string& level, std::byte* cell) const;

  std::optional<CellType> number;
  std::optional<h5::TextType> text;
  std::string gap_text;
  /// For numbers that stand for text: the name of each, from 0. Any other is a gap.
  std::optional<std::vector<std::string>> names;
  bool is_opaque = false;  ///< Its numbers are not quantities: times, or codes with no names.

  // Of the stored numbers:
  double scale = 1;
  double offset = 0;
  double lowest = -kInfinity;
  double highest = kInfinity;
  std::vector<double> gap_values;
  std::vector<std::uint64_t> exact_gap_values;  ///< Their bits, if they are 64-bit integers.

 private:
  /// Whether it is an integer that equals a value for a gap only once both are doubles.
  [[nodiscard]] bool only_rounds_to_gap(const std::byte* cell) const;
  [[nodiscard]] bool is_valid(double raw) const {
    return raw >= lowest && raw <= highest &&
           std::ranges::find(gap_values, raw) == gap_values.end();
  }
};

}  // namespace kinfill::io
