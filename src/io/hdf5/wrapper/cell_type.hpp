#pragma once

#include <hdf5.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace kinfill::io {

/// How a file stores a number: an IEEE float of 4 or 8 bytes or an integer, in either byte order.
struct CellType {
  enum Form : std::uint8_t { kReal, kSigned, kUnsigned };

  std::size_t size = sizeof(double);
  bool foreign_order = false;
  Form form = kReal;

  /// Nothing if `type` is not such a number. An enumeration counts as its integers.
  [[nodiscard]] static std::optional<CellType> of(hid_t type);

  [[nodiscard]] double load(const std::byte* cell) const;
  /// The bits of a signed integer are extended to the whole word.
  [[nodiscard]] std::uint64_t load_bits(const std::byte* cell) const;
  /// With every digit, if it is an integer.
  [[nodiscard]] std::string load_text(const std::byte* cell) const;
  [[nodiscard]] bool is_beyond_doubles(const std::byte* cell) const;

  /// Whether `store` can take it: it is in range, and whole if need be.
  [[nodiscard]] bool holds(double number) const;
  void store(double number, std::byte* cell) const;

  /// For floats: widens the stored cells at the front of `cells`' memory to fill it.
  void decode_in_place(std::span<double> cells) const;

  /// For floats: packs `cells` at the front of their own memory, and returns those bytes. A cell
  /// that came from `decode_in_place` gets its bits back; a fill is rounded to nearest.
  std::span<std::byte> encode_in_place(std::span<double> cells) const;
};

}  // namespace kinfill::io
