#include "method/fallback.hpp"

#include <array>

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

Table ends_of_distributions(TableView train, const Groups& groups, const Collectives& comm) {
  constexpr double kDeviations = 3;
  Table ends = group_means(train, groups, comm);
  const Table deviations =
      group_sample_deviations(train, groups, ends.view(), column_ranges(train, comm), comm);
  std::ranges::transform(
      ends.view().cells(), deviations.view().cells(), ends.span().data,
      [](double mean, double deviation) { return mean + kDeviations * deviation; });
  return ends;
}

Table values_for_numbers(TableView train, const Options& options, const Groups& groups,
                         const Collectives& comm) {
  switch (options.strategy) {
    case Strategy::median:
      return column_quantiles(train, std::array{0.5}, comm, groups);
    case Strategy::end_of_distribution:
      return ends_of_distributions(train, groups, comm);
    case Strategy::constant:
    case Strategy::most_frequent: {
      Table values(groups.count, train.columns);
      std::ranges::fill(values.span().cells(), options.fill_value);
      return values;
    }
    default:
      return group_means(train, groups, comm);
  }
}

Table typical_values(TableView train, std::span<const Role> roles, const Options& options,
                     const Groups& groups, const Collectives& comm) {
  Table values = values_for_numbers(train, options, groups, comm);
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
  if (const auto column = group_column(roles))
    by_group_ = typical_values(train, roles, options, find_groups(train, column, comm), comm);
}

}  // namespace kinfill
