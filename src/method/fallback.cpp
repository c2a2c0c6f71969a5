#include "method/fallback.hpp"

#include <array>

#include "stats/means.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill {
namespace {

/// Puts each group's most frequent value of a column in that group's row of `values`.
void put_modes(TableView train, std::size_t column, bool category, const Groups& groups,
               TableSpan values, const Collectives& comm) {
  std::vector<Vote> votes;
  for (std::size_t row = 0; row < train.rows; ++row) {
    const double cell = train[row][column];
    if (!is_gap(cell))
      votes.push_back({groups.of(train[row]), to_ordinal(category ? category_level(cell) : cell)});
  }
  const auto winners = most_frequent(std::move(votes), groups.count, comm);
  for (std::size_t group = 0; group < groups.count; ++group) {
    const double winner = winners[group] == 0 ? kGap : from_ordinal(winners[group]);
    values[group][column] =
        category && !is_gap(winner) ? category_cell(static_cast<std::uint32_t>(winner)) : winner;
  }
}

Table typical_values(TableView train, std::span<const Role> roles, const Options& options,
                     const Groups& groups, const Collectives& comm) {
  Table values = options.strategy == Strategy::median
                     ? column_quantiles(train, std::array{0.5}, comm, groups)
                 : options.strategy <= Strategy::mean ? group_means(train, groups, comm)
                                                      : Table(groups.count, train.columns);
  if (options.strategy == Strategy::constant)
    std::ranges::fill(values.span().cells(), options.fill_value);
  for (std::size_t j = 0; j < roles.size(); ++j) {
    const bool category = roles[j] == Role::category;
    if (category || options.strategy == Strategy::most_frequent)
      put_modes(train, j, category, groups, values.span(), comm);
  }
  return values;
}

}  // namespace

Fallback::Fallback(TableView train, std::span<const Role> roles, const Options& options,
                   const Collectives& comm)
    : overall_(typical_values(train, roles, options, {}, comm)) {
  Groups groups{group_column(roles), 0};
  if (!groups.column) return;
  std::uint64_t count = 0;
  for (std::size_t row = 0; row < train.rows; ++row)
    count = std::max<std::uint64_t>(count, groups.of(train[row]) + 1);
  comm.max_words({&count, 1});
  groups.count = count;
  by_group_ = typical_values(train, roles, options, groups, comm);
}

}  // namespace kinfill
