#pragma once

#include <span>

#include "core/collectives.hpp"
#include "core/table.hpp"
#include "kinfill/options.hpp"
#include "method/role.hpp"

namespace kinfill {

/// What a gap with no donor gets: the mean of its group, or else of the table. For a category it is
/// the most frequent level, the lowest among equals. A baseline gives every gap that, or
/// its own statistic in place of the mean.
class Fallback {
 public:
  /// Collective on `comm`.
  Fallback(TableView train, std::span<const Role> roles, const Options& options,
           const Collectives& comm);

  /// NaN if the training table has no value in the column.
  [[nodiscard]] double at(std::size_t group, std::size_t column) const {
    const TableView groups = by_group_.view();
    return group < groups.rows && !is_gap(groups[group][column]) ? groups[group][column]
                                                                 : overall_.view()[0][column];
  }

 private:
  Table overall_;
  Table by_group_;
};

}  // namespace kinfill
