#pragma once

#include <algorithm>
#include <cstdint>

namespace kinfill {

[[nodiscard]] constexpr std::uint64_t divide_up(std::uint64_t n, std::uint64_t unit) {
  return (n + unit - 1) / unit;
}
[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t n, std::uint64_t unit) {
  return divide_up(n, unit) * unit;
}
/// How many items of `size` fit in `room`, but never none.
[[nodiscard]] constexpr std::uint64_t fit_count(std::uint64_t room, std::uint64_t size) {
  return std::max<std::uint64_t>(1, room / std::max<std::uint64_t>(1, size));
}

inline constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;

/// The numbers from `begin` up to, but not including, `end`.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] constexpr std::uint64_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return begin == end; }
  [[nodiscard]] constexpr bool holds(std::uint64_t number) const { return number - begin < size(); }

  /// One of `parts` consecutive pieces, whose sizes differ by at most one.
  [[nodiscard]] constexpr Range part(std::uint64_t index, std::uint64_t parts) const {
    const auto start = [&](std::uint64_t i) {
      return begin + i * (size() / parts) + std::min(i, size() % parts);
    };
    return {start(index), start(index + 1)};
  }

  /// The number that lies this fraction of the way along.
  [[nodiscard]] constexpr std::uint64_t at(double fraction) const {
    return begin + static_cast<std::uint64_t>(fraction * static_cast<double>(size()));
  }

  /// Removes up to `count` numbers from the front and returns them.
  constexpr Range take(std::uint64_t count) {
    const Range front{begin, begin + std::min(count, size())};
    begin = front.end;
    return front;
  }

  bool operator==(const Range&) const = default;
};

}  // namespace kinfill
