#include "method/observed_values.hpp"

#include <algorithm>
#include <numeric>

#include "stats/means.hpp"

namespace kinfill {

ObservedValues::ObservedValues(ShardView train, std::span<const Role> roles,
                               std::size_t all_columns, const Collectives& comm)
    : groups_(find_groups(train.cells, group_column(roles), comm)) {
  constexpr std::uint64_t kValuesInAll = 1 << 20;
  constexpr std::uint64_t kFewestInList = 24;  // The chance of getting none is below 1e-10.
  struct Entry {
    std::uint64_t list;
    double value;
  };
  const Collectives::Words counts = count_observed(train.cells, groups_, comm);
  const auto quota = static_cast<double>(
      std::max(kFewestInList, fit_count(kValuesInAll, all_columns * groups_.count)));
  const RowNumber first = first_unnumbered(train, comm);
  std::vector<Entry> entries;
  for (LocalRow i = 0; i < train.cells.rows; ++i) {
    const std::span<const double> row = train.cells[i];
    const std::size_t group = groups_.of(row);
    const double lot = Random(0, first + train.number_of(i)).uniform();
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (is_gap(row[j]) || lot * static_cast<double>(counts[group * row.size() + j]) >= quota)
        continue;
      entries.push_back({j * groups_.count + group, row[j] + 0.0});
    }
  }
  entries = comm.concatenate(std::span<const Entry>(entries));
  // Levels are put in the order of their codes, which the input's own levels do not disturb.
  std::ranges::sort(entries, {}, [&](const Entry& entry) {
    const bool is_level = roles[entry.list / groups_.count] == Role::category;
    return std::pair(entry.list, is_level ? category_level(entry.value) : entry.value);
  });
  starts_.resize(counts.size() + 1);
  for (const auto [list, value] : entries) {
    ++starts_[list + 1];
    values_.push_back(value);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

double ObservedValues::pick(std::uint64_t lot, std::size_t column, std::size_t group) const {
  const auto own = std::span(starts_).subspan(column * groups_.count, groups_.count + 1);
  const bool has_values = group < groups_.count && own[group] < own[group + 1];
  const Range list =
      has_values ? Range{own[group], own[group + 1]} : Range{own.front(), own.back()};
  if (list.empty()) return kGap;
  return values_[list.begin + lot % list.size()];
}

}  // namespace kinfill
