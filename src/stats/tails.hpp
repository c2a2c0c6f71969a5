#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"

namespace kinfill {

/// The highest few different values that it has been given, from the highest down, and how often
/// each came. The order in which they come has no effect.
class Tail {
 public:
  static constexpr std::size_t kLength = 12;

  struct Entry {
    double value = -kInfinity;
    std::uint64_t count = 0;
  };

  /// Passes over a gap.
  void add(double value, std::uint64_t count = 1) {
    if (value >= entries_.back().value) insert({value + 0.0, count});
  }
  void merge(const Tail& other);
  /// Collective on `comm`. Merges each with the other ranks'.
  static void merge_all(std::span<Tail> tails, const Collectives& comm);

  [[nodiscard]] std::span<const Entry> entries() const;

 private:
  void insert(Entry entry);

  std::array<Entry, kLength> entries_{};
};

/// Adds some columns of `block` to `tails`, which has two for each: of its values, and of their
/// negatives.
void add_to_tails(TableView block, std::span<const std::uint32_t> columns, std::span<Tail> tails);

}  // namespace kinfill
