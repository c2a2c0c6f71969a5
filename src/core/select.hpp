#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/gap_mask.hpp"
#include "core/random.hpp"
#include "core/table.hpp"

namespace kinfill {

/// 0, 1, 2 and so on.
[[nodiscard]] std::vector<std::uint32_t> numbers_below(std::size_t count);

/// The same in a random order, which is the same with every library.
[[nodiscard]] std::vector<std::uint32_t> shuffled(std::size_t count, Random& random);

/// The rows, in order, whose number of `gaps` is from `fewest` to `most`.
[[nodiscard]] std::vector<LocalRow> rows_with_gaps(const GapMask& gaps, std::size_t fewest,
                                                   std::size_t most);

/// The place of the i-th of `count` items sampled from `size`, where `count <= size`.
///
/// One item comes from each of `count` equal stretches, at a scrambled offset, so neither an order
/// nor a period in the data biases the sample.
[[nodiscard]] inline std::size_t sample_place(std::size_t i, std::size_t count, std::size_t size) {
  const std::size_t begin = i * size / count;
  const std::size_t length = (i + 1) * size / count - begin;
  const std::size_t scrambled = (i + 1) * 0x9E37'79B9 & 0xFFFF'FFFF;
  return begin + (scrambled * length >> 32);
}

/// `count` of `rows`, spread over them, where `count <= rows.size()`.
[[nodiscard]] std::vector<LocalRow> sample_of(std::span<const LocalRow> rows, std::size_t count);

[[nodiscard]] Table copy_of(TableView table);

/// A copy of up to `count` rows, spread over the table.
[[nodiscard]] Table sample_rows(TableView table, std::size_t count);

}  // namespace kinfill
