#include "io/hdf5/wrapper/cell_type.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "io/hdf5/wrapper/hdf5.hpp"
#include "io/number.hpp"

namespace kinfill::io {
namespace {

void reverse_each(std::span<std::byte> bytes, std::size_t size) {
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    std::ranges::reverse(bytes.subspan(at, size));
  }
}

}  // namespace

std::optional<CellType> CellType::of(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ENUM) return of(h5::Id(H5Tget_super(type)));
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_BITFIELD) return {};
  const CellType cell{H5Tget_size(type), H5Tget_order(type) == H5T_ORDER_BE};
  if (kind == H5T_FLOAT) {
    for (const hid_t ieee : {H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_IEEE_F32LE, H5T_IEEE_F32BE}) {
      if (H5Tequal(type, ieee) > 0) return cell;
    }
    return {};
  }
  if (kind == H5T_BITFIELD && cell.size == 1)
    return CellType{1, false, kUnsigned};  // PyTables's bool.
  if (cell.size > sizeof(std::uint64_t) || H5Tget_precision(type) != 8 * cell.size) return {};
  const bool has_sign = kind == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
  return CellType{cell.size, cell.foreign_order, has_sign ? kSigned : kUnsigned};
}

std::uint64_t CellType::load_bits(const std::byte* cell) const {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bits = 0;
  size == sizeof bits ? std::memcpy(&bits, cell, sizeof bits) : std::memcpy(&bits, cell, size);
  const std::size_t spare = 64 - 8 * size;
  if (foreign_order) bits = __builtin_bswap64(bits) >> spare;
  return form == kSigned
             ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << spare) >> spare)
             : bits;
}

double CellType::load(const std::byte* cell) const {
  const std::uint64_t bits = load_bits(cell);
  if (form == kSigned) return static_cast<double>(static_cast<std::int64_t>(bits));
  if (form == kUnsigned) return static_cast<double>(bits);
  return size == sizeof(double) ? std::bit_cast<double>(bits)
                                : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

std::string CellType::load_text(const std::byte* cell) const {
  if (form == kSigned) return std::to_string(static_cast<std::int64_t>(load_bits(cell)));
  return form == kUnsigned ? std::to_string(load_bits(cell)) : format_number(load(cell) + 0.0);
}

bool CellType::is_beyond_doubles(const std::byte* cell) const {
  const std::uint64_t bits = load_bits(cell);
  return form != kReal && (form == kSigned ? std::min(bits, 0 - bits) : bits) > std::uint64_t{1}
                                                                                    << 53;
}

bool CellType::holds(double number) const {
  if (form == kReal)
    return size == sizeof(double) || std::abs(number) <= std::numeric_limits<float>::max();
  const double end = std::ldexp(1, static_cast<int>(8 * size) - (form == kSigned ? 1 : 0));
  return number == std::floor(number) && number < end && number >= (form == kSigned ? -end : 0);
}

void CellType::store(double number, std::byte* cell) const {
  std::uint64_t bits = 0;
  if (form == kReal) {
    bits = size == sizeof(double) ? std::bit_cast<std::uint64_t>(number)
                                  : std::bit_cast<std::uint32_t>(static_cast<float>(number));
  } else {
    bits = number < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number))
                      : static_cast<std::uint64_t>(number);
  }
  std::memcpy(cell, &bits, size);
  if (foreign_order) std::reverse(cell, cell + size);
}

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
