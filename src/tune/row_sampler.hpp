#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"

namespace kinfill::tune {

/// Some rows of a table, in a random order, and the same on every rank.
struct Sample {
  Table cells;
  std::vector<RowNumber> numbers;
};

/// Draws rows at random. Each row's *ticket* depends only on its number and the seed, and the
/// lowest tickets win, so it does not matter which rank offers which.
class RowSampler {
 public:
  RowSampler(std::size_t winners, std::size_t columns, std::uint64_t seed);

  void offer(RowNumber row, std::span<const double> cells);
  /// Collective on `comm`.
  [[nodiscard]] Sample draw(const Collectives& comm) &&;

 private:
  [[nodiscard]] std::uint64_t ticket_of(RowNumber row) const;

  struct Entry {
    RowNumber row;
    std::vector<double> cells;
  };
  std::size_t winners_;
  std::size_t columns_;
  std::uint64_t seed_;
  std::map<std::uint64_t, Entry> leading_;
};

}  // namespace kinfill::tune
