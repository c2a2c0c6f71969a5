#pragma once

#include <cstddef>
#include <span>

namespace kinfill::io {

/// How a file stores a cell: an IEEE float of 4 or 8 bytes, in either byte order.
struct CellType {
  std::size_t size = sizeof(double);
  bool foreign_order = false;

  /// Widens the stored cells at the front of `cells`' memory to fill it.
  void decode_in_place(std::span<double> cells) const;

  /// Packs `cells` at the front of their own memory, and returns those bytes. A cell that came
  /// from `decode_in_place` gets its bits back; a fill is rounded to nearest.
  std::span<std::byte> encode_in_place(std::span<double> cells) const;
};

}  // namespace kinfill::io
