#include "search/filters/category_codes.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace kinfill::category {
namespace {

std::uint32_t code_of(double cell) {
  return is_gap(cell) ? kGapCode : category_level(cell) % kGapCode;
}

}  // namespace

Donors::Donors(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order) {
  const auto columns = order.categories();
  for (const Leaf& leaf : leaves)
    first_lanes_.push_back(first_lanes_.back() + padded(leaf.members.size()) / 2 * columns.size());
  lanes_ = Buffer<Lane>(first_lanes_.back());

  parallel_for(leaves.size(), kLeafRows * columns.size(), [&](std::size_t i) {
    const auto members = leaves[i].members;
    const auto row_at = [&](std::size_t row) {
      return table[members[std::min(row, members.size() - 1)]];
    };
    const std::size_t half = padded(members.size()) / 2;
    for (std::size_t lane = 0; lane < half; ++lane) {
      const auto low = row_at(lane);
      const auto high = row_at(lane + half);
      for (std::size_t place = 0; place < columns.size(); ++place) {
        lanes_[first_lanes_[i] + place * half + lane] =
            static_cast<Lane>(code_of(low[columns[place]]) | code_of(high[columns[place]]) << 8);
      }
    }
  });
}

void Query::assign(std::span<const double> row, const ColumnOrder& order) {
  static_assert(kStageColumns == bits::kPerWord);
  const auto columns = order.categories();
  codes.resize(columns.size());
  observed.assign(bits::words_for(columns.size()), 0);
  for (std::size_t place = 0; place < columns.size(); ++place) {
    codes[place] = code_of(row[columns[place]]) * 0x0101'0101;
    bits::add(observed.data(), place, !is_gap(row[columns[place]]));
  }
}

}  // namespace kinfill::category
