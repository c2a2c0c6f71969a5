#pragma once

#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/groups.hpp"
#include "core/table.hpp"

/// Averages of observed cells, which do not depend on how the rows are split. Where there is no
/// such cell, they are NaN. Each function is collective on `comm`.
namespace kinfill {

/// The mean of each column's observed cells, correctly rounded.
[[nodiscard]] std::vector<double> column_means(TableView table, const Collectives& comm = {});

/// The standard deviations of the population. No cell is further than `reach` from its mean.
[[nodiscard]] std::vector<double> column_deviations(TableView table, std::span<const double> means,
                                                    std::span<const double> reach,
                                                    const Collectives& comm);

/// The groups that `column` makes, if it is given.
[[nodiscard]] Groups find_groups(TableView table, std::optional<std::size_t> column,
                                 const Collectives& comm);

/// By group, and then by column.
[[nodiscard]] Collectives::Words count_observed(TableView table, const Groups& groups,
                                                const Collectives& comm);

/// A row of means for each group.
[[nodiscard]] Table group_means(TableView table, const Groups& groups, const Collectives& comm);

/// Likewise the standard deviations of a sample, about those `means`. That of one value is zero.
[[nodiscard]] Table group_sample_deviations(TableView table, const Groups& groups, TableView means,
                                            std::span<const double> reach, const Collectives& comm);

}  // namespace kinfill
