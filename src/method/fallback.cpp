#include "method/fallback.hpp"

#include <array>
#include "method/option_table.hpp"

#include "stats/means.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill {
namespace {

/// Puts each group's most frequent value of some columns in that group's row of `values`.
void put_modes(TableView train, std::span<const std::uint32_t> columns, std::span<const Role> roles,
               const Groups& groups, TableSpan values, const Collectives& comm) {
  std::vector<Vote> votes;
  for (std::size_t row = 0; row < train.rows; ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double cell = train[row][columns[i]];
      if (is_gap(cell)) continue;
      votes.push_back(
          {i * groups.count + groups.of(train[row]),
           to_ordinal(roles[columns[i]] == Role::category ? category_level(cell) : cell)});
    }
  }
  const auto winners = most_frequent(std::move(votes), columns.size() * groups.count, comm);
  for (std::size_t at = 0; at < winners.size(); ++at) {
    const std::uint32_t column = columns[at / groups.count];
    const double winner = winners[at] == 0 ? kGap : from_ordinal(winners[at]);
    values[at % groups.count][column] = roles[column] == Role::category && !is_gap(winner)
                                            ? category_cell(static_cast<std::uint32_t>(winner))
                                            : winner;
  }
}

Table typical_values(TableView train, std::span<const Role> roles, const Options& options,
                     const Groups& groups, const Collectives& comm) {
  Table values = options.strategy == Strategy::median
                     ? column_quantiles(train, std::array{0.5}, comm, groups)
                 : options.strategy == Strategy::mean || !is_baseline(options.strategy)
                     ? group_means(train, groups, comm)
                     : Table(groups.count, train.columns);
  if (options.strategy == Strategy::constant)
    std::ranges::fill(values.span().cells(), options.fill_value);
  std::vector<std::uint32_t> voted;
  for (std::uint32_t j = 0; j < roles.size(); ++j) {
    if (roles[j] == Role::category || options.strategy == Strategy::most_frequent)
      voted.push_back(j);
  }
  if (voted.empty()) return values;
  constexpr std::size_t kMostVotes = 1 << 17;  // Unless one column has more.
  const std::size_t at_once =
      fit_count(kMostVotes, std::max<std::uint64_t>(comm.max(train.rows), groups.count));
  for (Range rest{0, voted.size()}; !rest.empty();) {
    const Range part = rest.take(at_once);
    put_modes(train, std::span(voted).subspan(part.begin, part.size()), roles, groups,
              values.span(), comm);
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
