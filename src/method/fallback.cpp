#include "method/fallback.hpp"

#include "table/means.hpp"
#include "table/order_statistics.hpp"

namespace kinfill {
namespace {

/// Puts each group's most frequent level of every category in that group's row of `values`.
template <class GroupOf>
void put_modes(TableView train, std::span<const Role> roles, const GroupOf& group_of,
               TableSpan values, const Peers& peers) {
  for (std::size_t j = 0; j < roles.size(); ++j) {
    if (roles[j] != Role::category) continue;
    std::vector<Vote> votes;
    for (std::size_t row = 0; row < train.rows; ++row) {
      const double cell = train[row][j];
      if (!is_gap(cell)) votes.push_back({group_of(row), category_level(cell) + std::uint64_t{1}});
    }
    const auto winners = most_frequent(std::move(votes), values.rows, peers);
    for (std::size_t group = 0; group < values.rows; ++group) {
      const auto winner = static_cast<std::uint32_t>(winners[group]);
      values[group][j] = winner == 0 ? kGap : category_cell(winner - 1);
    }
  }
}

}  // namespace

Fallback::Fallback(TableView train, std::span<const Role> roles, const Peers& peers)
    : overall_(column_means(train, peers)) {
  const auto one_group = [](std::size_t /*row*/) { return std::uint64_t{0}; };
  put_modes(train, roles, one_group, {overall_.data(), 1, overall_.size()}, peers);

  const auto column = group_column(roles);
  if (!column) return;
  const auto group_of = [&](std::size_t row) {
    return static_cast<std::uint64_t>(train[row][*column]);
  };
  std::uint64_t groups = 0;
  for (std::size_t row = 0; row < train.rows; ++row) groups = std::max(groups, group_of(row) + 1);
  peers.max_words({&groups, 1});
  by_group_ = group_means(train, *column, groups, peers);
  put_modes(train, roles, group_of, by_group_.span(), peers);
}

}  // namespace kinfill
