#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "core/range.hpp"

/// Messages are arrays of plain values, end to end. All ranks are taken to lay values out alike.
namespace kinfill {

using Bytes = std::vector<std::byte>;
/// Every part of a message starts at a multiple of this, so it can be read where it lies.
inline constexpr std::size_t kWireAlignment = 8;

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && alignof(T) <= kWireAlignment;

/// The most that an array takes beyond its values.
inline constexpr std::size_t kArrayOverhead = sizeof(std::uint64_t) + kWireAlignment;

class MessageWriter {
 public:
  explicit MessageWriter(std::size_t expected_size = 0) { bytes_.reserve(expected_size); }

  template <Plain T>
  void put(const T& value) {
    append(std::as_bytes(std::span(&value, 1)));
  }

  template <std::ranges::contiguous_range Array>
  requires Plain<std::ranges::range_value_t<Array>>
  void put_array(const Array& values) {
    begin_array(std::size(values));
    append(std::as_bytes(std::span(values)));
  }

  /// Starts an array of `count` values, which `put_part` then supplies.
  void begin_array(std::uint64_t count) { put(count); }
  template <Plain T>
  requires(sizeof(T) % kWireAlignment == 0) void put_part(std::span<T> values) {
    append(std::as_bytes(values));
  }

  [[nodiscard]] Bytes finish() { return std::move(bytes_); }

 private:
  void append(std::span<const std::byte> bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    bytes_.resize(round_up(bytes_.size(), kWireAlignment));
  }

  Bytes bytes_;
};

/// Reads what a MessageWriter wrote, in the same order. Throws std::out_of_range at the end of it.
class MessageReader {
 public:
  explicit MessageReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  template <Plain T>
  T get() {
    T value;
    std::memcpy(&value, take(1, sizeof value), sizeof value);
    return value;
  }

  /// A view into the message.
  template <Plain T>
  std::span<const T> get_array() {
    const auto count = get<std::uint64_t>();
    return {reinterpret_cast<const T*>(take(count, sizeof(T))), count};
  }

  template <Plain T>
  std::vector<T> get_vector() {
    const auto values = get_array<T>();
    return {values.begin(), values.end()};
  }

 private:
  const std::byte* take(std::size_t count, std::size_t size) {
    if (count > rest_.size() / kWireAlignment * kWireAlignment / size)
      throw std::out_of_range("a message is cut short");
    const std::byte* start = rest_.data();
    rest_ = rest_.subspan(round_up(count * size, kWireAlignment));
    return start;
  }

  std::span<const std::byte> rest_;
};

}  // namespace kinfill
