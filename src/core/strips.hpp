#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/range.hpp"

namespace kinfill {

/// Cuts `columns` into equal strips of up to `most` consecutive ones. With a model for each strip,
/// time and memory grow only in proportion to a table's width.
[[nodiscard]] inline std::vector<std::vector<std::uint32_t>> cut_into_strips(
    std::span<const std::uint32_t> columns, std::size_t most) {
  std::vector<std::vector<std::uint32_t>> strips(divide_up(columns.size(), most));
  for (std::size_t s = 0; s < strips.size(); ++s) {
    const Range part = Range{0, columns.size()}.part(s, strips.size());
    const auto some = columns.subspan(part.begin, part.size());
    strips[s].assign(some.begin(), some.end());
  }
  return strips;
}

}  // namespace kinfill
