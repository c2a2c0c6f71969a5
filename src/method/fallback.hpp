#pragma once

#include <span>
#include <vector>

#include "method/role.hpp"
#include "table/peers.hpp"
#include "table/table.hpp"

namespace kinfill {

/// What a gap with no donor gets: the mean of its group, or else of the table. For a category it is
/// the most frequent level, the lowest among equals.
class Fallback {
 public:
  /// Collective on `peers`.
  Fallback(TableView train, std::span<const Role> roles, const Peers& peers);

  /// NaN if the training table has no value in the column.
  [[nodiscard]] double at(std::size_t group, std::size_t column) const {
    const TableView groups = by_group_.view();
    return group < groups.rows && !is_gap(groups[group][column]) ? groups[group][column]
                                                                 : overall_[column];
  }

 private:
  std::vector<double> overall_;
  Table by_group_;
};

}  // namespace kinfill
