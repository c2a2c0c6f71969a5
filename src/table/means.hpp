#pragma once

#include <span>
#include <vector>

#include "table/groups.hpp"
#include "table/peers.hpp"
#include "table/table.hpp"

/// Averages of observed cells, which do not depend on how the rows are split. Where there is no
/// such cell, they are NaN. Each function is collective on `peers`.
namespace kinfill {

/// Correctly rounded.
[[nodiscard]] std::vector<double> column_means(TableView table, const Peers& peers = {});

/// The standard deviations of the population. No cell is further than `reach` from its mean.
[[nodiscard]] std::vector<double> column_deviations(TableView table, std::span<const double> means,
                                                    std::span<const double> reach,
                                                    const Peers& peers);

/// A row of means for each group.
[[nodiscard]] Table group_means(TableView table, const Groups& groups, const Peers& peers);

}  // namespace kinfill
