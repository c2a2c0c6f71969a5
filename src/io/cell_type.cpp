#include "io/cell_type.hpp"

#include <algorithm>
#include <cstring>

namespace kinfill::io {
namespace {

void reverse_each(std::span<std::byte> bytes, std::size_t size) {
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    std::ranges::reverse(bytes.subspan(at, size));
  }
}

}  // namespace

void CellType::decode_in_place(std::span<double> cells) const {
  const auto bytes = std::as_writable_bytes(cells).first(cells.size() * size);
  if (foreign_order) reverse_each(bytes, size);
  if (size == sizeof(double)) return;
  for (std::size_t i = cells.size(); i-- > 0;) {
    float narrow = 0;
    std::memcpy(&narrow, &bytes[i * sizeof narrow], sizeof narrow);
    cells[i] = narrow;
  }
}

std::span<std::byte> CellType::encode_in_place(std::span<double> cells) const {
  const auto bytes = std::as_writable_bytes(cells).first(cells.size() * size);
  if (size == sizeof(float)) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const auto narrow = static_cast<float>(cells[i]);
      std::memcpy(&bytes[i * sizeof narrow], &narrow, sizeof narrow);
    }
  }
  if (foreign_order) reverse_each(bytes, size);
  return bytes;
}

}  // namespace kinfill::io
