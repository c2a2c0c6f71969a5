#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "search/tree/column_order.hpp"
#include "search/tree/leaf.hpp"

/// The format in which both filters count the categories on which a query and a donor differ.
///
/// A cell is one byte: its level modulo 255, or kGapCode. Unequal bytes prove unequal levels, so
/// the count is a lower bound, and is exact for up to 255 levels.
namespace kinfill::category {

inline constexpr std::uint8_t kGapCode = 255;

/// What a category adds to a filter's sum.
struct Weights {
  Lane mismatch;
  Lane unshared;  ///< Where only the query observes it.
};

/// A leaf is padded to whole pairs of blocks, since a lane holds two rows.
[[nodiscard]] constexpr std::size_t padded(std::size_t rows) {
  return round_up(rows, 2 * kBlockRows);
}

class Donors {
 public:
  Donors(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order);

  /// For each category in turn, half as many lanes as the padded leaf has rows. Lane i holds rows i
  /// and i + half. Spare rows repeat the last.
  [[nodiscard]] const Lane* operator[](const Leaf& leaf) const {
    return lanes_.data() + first_lanes_[leaf.number];
  }

 private:
  std::vector<std::size_t> first_lanes_{0};
  Buffer<Lane> lanes_;
};

struct Query {
  std::vector<std::uint32_t> codes;  ///< Each fills its word, four times over.
  std::vector<bits::Word> observed;  ///< A word for each stage.

  void assign(std::span<const double> row, const ColumnOrder& order);
};

}  // namespace kinfill::category
