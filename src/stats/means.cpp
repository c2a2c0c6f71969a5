#include "stats/means.hpp"

#include <array>
#include <mutex>
#include <numeric>

#include "core/parallel.hpp"
#include "stats/exact_sum.hpp"

namespace kinfill {
namespace {

// A thread sums one tile at a time, so its sums stay in cache however wide the table is.
constexpr std::size_t kTileColumns = 64;
constexpr std::size_t kTileRows = 4096;
static_assert(kTileRows <= ExactSum::kMaxAdds);
constexpr std::size_t kSumsAtOnce = 16384;

/// Adds `cell(row, column)` over `rows` rows to `sums`, which are those of `columns`.
template <class Cell>
void add_cells(std::size_t rows, Range columns, const Cell& cell, std::span<ExactSum> sums) {
  std::mutex merging;
  const std::size_t across = divide_up(columns.size(), kTileColumns);
  const std::size_t down = divide_up(rows, kTileRows);
  parallel_for(across * down, kTileRows * kTileColumns, [&](std::size_t tile) {
    const Range strip = columns.part(tile % across, across);
    const Range band = Range{0, rows}.part(tile / across, down);
    std::vector<ExactSum> partial(strip.size());
    for (std::size_t row = band.begin; row < band.end; ++row) {
      for (std::size_t j = 0; j < partial.size(); ++j) partial[j].add(cell(row, strip.begin + j));
    }
    const std::scoped_lock lock(merging);
    for (std::size_t j = 0; j < partial.size(); ++j) {
      sums[strip.begin - columns.begin + j].merge(partial[j]);
    }
  });
}

/// Fills `means` a part at a time. `add(Range, sums)` adds this process's cells for a part.
template <class Add>
void average(std::span<double> means, const Collectives& comm, const Add& add) {
  static_assert(std::has_unique_object_representations_v<ExactSum>);
  for (Range rest{0, means.size()}; !rest.empty();) {
    const Range part = rest.take(kSumsAtOnce);
    std::vector<ExactSum> sums(part.size());
    add(part, std::span(sums));
    comm.sum_words({reinterpret_cast<std::uint64_t*>(sums.data()),
                    sums.size() * sizeof(ExactSum) / sizeof(std::uint64_t)});
    parallel_for(sums.size(), 64, [&](std::size_t i) { means[part.begin + i] = sums[i].mean(); });
  }
}

template <class Cell>
std::vector<double> average_columns(TableView table, const Collectives& comm, const Cell& cell) {
  std::vector<double> means(table.columns);
  average(means, comm, [&](Range columns, std::span<ExactSum> sums) {
    add_cells(table.rows, columns, cell, sums);
  });
  return means;
}

/// A row for each group, with the means of `cell(row, column)`.
template <class Cell>
Table average_groups(TableView table, const Groups& groups, const Collectives& comm,
                     const Cell& cell) {
  Table means(groups.count, table.columns);
  if (groups.count == 1) {
    std::ranges::copy(average_columns(table, comm, cell), means.span().data);
    return means;
  }
  const auto group_of = [&](std::size_t row) { return groups.of(table[row]); };
  std::vector<std::size_t> starts(groups.count + 1);
  for (std::size_t row = 0; row < table.rows; ++row) ++starts[group_of(row)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<LocalRow> members(table.rows);
  for (std::size_t row = table.rows; row-- > 0;) {
    members[--starts[group_of(row)]] = static_cast<LocalRow>(row);
  }

  average(means.span().cells(), comm, [&](Range cells, std::span<ExactSum> sums) {
    const std::size_t first = cells.begin / table.columns;
    const std::size_t count = divide_up(cells.end, table.columns) - first;
    parallel_for(count, table.cells().size() / groups.count, [&](std::size_t i) {
      const std::size_t group = first + i;
      const std::size_t start = group * table.columns;
      const Range own{std::max(cells.begin, start), std::min(cells.end, start + table.columns)};
      add_cells(
          starts[group + 1] - starts[group], {own.begin - start, own.end - start},
          [&](std::size_t row, std::size_t j) { return cell(members[starts[group] + row], j); },
          sums.subspan(own.begin - cells.begin));
    });
  });
  return means;
}

/// Measured in units of the reach, squares neither overflow nor vanish.
double square_within(double offset, double reach) {
  offset /= reach > 0 ? reach : 1;
  return offset * offset;
}

}  // namespace

std::vector<double> column_means(TableView table, const Collectives& comm) {
  return average_columns(table, comm,
                         [table](std::size_t row, std::size_t j) { return table[row][j]; });
}

std::vector<double> column_deviations(TableView table, std::span<const double> means,
                                      std::span<const double> reach, const Collectives& comm) {
  std::vector<double> deviations =
      average_columns(table, comm, [&](std::size_t row, std::size_t j) {
        return square_within(table[row][j] - means[j], reach[j]);
      });
  for (std::size_t j = 0; j < deviations.size(); ++j) {
    deviations[j] = std::sqrt(deviations[j]) * reach[j];
  }
  return deviations;
}

Groups find_groups(TableView table, std::optional<std::size_t> column, const Collectives& comm) {
  Groups groups{column};
  for (std::size_t row = 0; row < table.rows && column; ++row)
    groups.count = std::max(groups.count, groups.of(table[row]) + 1);
  return {column, comm.max(groups.count)};
}

Collectives::Words count_observed(TableView table, const Groups& groups, const Collectives& comm) {
  Collectives::Words counts(groups.count * table.columns);
  for (std::size_t row = 0; row < table.rows; ++row) {
    std::uint64_t* own = counts.data() + groups.of(table[row]) * table.columns;
    for (std::size_t j = 0; j < table.columns; ++j) own[j] += is_gap(table[row][j]) ? 0 : 1;
  }
  comm.sum_words(counts);
  return counts;
}

Table group_means(TableView table, const Groups& groups, const Collectives& comm) {
  return average_groups(table, groups, comm,
                        [table](std::size_t row, std::size_t j) { return table[row][j]; });
}

Table group_sample_deviations(TableView table, const Groups& groups, TableView means,
                              std::span<const double> reach, const Collectives& comm) {
  Table deviations = average_groups(table, groups, comm, [&](std::size_t row, std::size_t j) {
    return square_within(table[row][j] - means[groups.of(table[row])][j], reach[j]);
  });
  const Collectives::Words counts = count_observed(table, groups, comm);
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const auto count = static_cast<double>(counts[at]);
    double& deviation = deviations.span().data[at];
    deviation = std::sqrt(deviation * count / std::max(1.0, count - 1)) * reach[at % table.columns];
  }
  return deviations;
}

}  // namespace kinfill
