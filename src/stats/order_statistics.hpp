#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/groups.hpp"
#include "core/table.hpp"

/// Statistics that rest on order or on counts. Each function is collective on `comm`.
namespace kinfill {

/// A word that sorts as the number does. Both zeros give the same one, and no number gives 0.
[[nodiscard]] inline std::uint64_t to_ordinal(double number) {
  const auto bits = std::bit_cast<std::int64_t>(number + 0.0);
  return static_cast<std::uint64_t>(bits ^ (bits >> 63 | std::numeric_limits<std::int64_t>::min()));
}
[[nodiscard]] inline double from_ordinal(std::uint64_t ordinal) {
  const auto bits = static_cast<std::int64_t>(ordinal);
  return std::bit_cast<double>(bits ^ (~bits >> 63 | std::numeric_limits<std::int64_t>::min()));
}

/// For each list, the word that would be at its place if all ranks' parts of it were sorted
/// together. It reorders the lists.
[[nodiscard]] Collectives::Words select_words(std::span<Collectives::Words> lists,
                                              Collectives::Words places, const Collectives& comm);

/// How many columns of this length to copy at once: a quarter of the table, or 16 MiB if that is
/// more.
[[nodiscard]] std::size_t columns_to_copy(TableView table, const Collectives& comm);

/// By column; NaN for one with no value.
struct Extremes {
  std::vector<double> lowest;
  std::vector<double> highest;
};
[[nodiscard]] Extremes column_extremes(TableView table, const Collectives& comm);

/// Each column's highest observed value less its lowest; NaN for a column with none.
[[nodiscard]] std::vector<double> column_ranges(TableView table, const Collectives& comm);

/// A row for each of `fractions`, with that quantile of each column's observed cells. It lies on
/// the line between the two nearest, as NumPy's does. With several groups, each has its own such
/// rows, one group after another.
[[nodiscard]] Table column_quantiles(TableView table, std::span<const double> fractions,
                                     const Collectives& comm, const Groups& groups = {});

struct Vote {
  std::uint64_t group;
  std::uint64_t choice;  ///< Not 0.
  std::uint64_t count = 1;
};

/// Each group's most frequent choice, the lowest among equals; 0 for a group with no votes.
[[nodiscard]] std::vector<std::uint64_t> most_frequent(std::vector<Vote> votes, std::size_t groups,
                                                       const Collectives& comm);

}  // namespace kinfill
