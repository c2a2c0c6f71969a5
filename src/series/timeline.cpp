#include "series/timeline.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/select.hpp"

namespace kinfill::series {
namespace {

/// Those of a rank's rows that have any of the first `wanted[j]` values of a column j, counted from
/// its start or its end. They ascend.
std::vector<LocalRow> rows_at_edge(TableView rows, Collectives::Words wanted, bool from_end) {
  std::vector<LocalRow> found;
  std::vector<std::uint32_t> open = numbers_below(rows.columns);
  for (std::size_t step = 0; step < rows.rows; ++step) {
    std::erase_if(open, [&](std::uint32_t j) { return wanted[j] == 0; });
    if (open.empty()) break;
    const std::size_t row = from_end ? rows.rows - 1 - step : step;
    bool is_wanted = false;
    for (const std::uint32_t j : open) {
      if (is_gap(rows[row][j])) continue;
      --wanted[j];
      is_wanted = true;
    }
    if (is_wanted) found.push_back(static_cast<LocalRow>(row));
  }
  if (from_end) std::ranges::reverse(found);
  return found;
}

/// What this rank has that is within reach of each of the others: rows, each with its time.
/// `counts` has a row for each rank, with how many values it has in each column.
std::vector<Collectives::Words> parcels_for(Rank own, TableView rows, std::span<const double> times,
                                            Rows<const std::uint64_t> counts) {
  std::vector<Collectives::Words> parcels(counts.rows);
  for (const bool upward : {false, true}) {
    Collectives::Words lacking(rows.columns, kReach);
    const auto next = [&](Rank rank) { return upward ? rank + 1 : rank - 1; };
    for (Rank to = next(own); to < counts.rows; to = next(to)) {
      Collectives::Words wanted(rows.columns);
      for (std::size_t j = 0; j < rows.columns; ++j) {
        wanted[j] = std::min(lacking[j], counts[own][j]);
        lacking[j] -= std::min(lacking[j], counts[to][j]);
      }
      for (const LocalRow row : rows_at_edge(rows, std::move(wanted), upward)) {
        for (const double cell : rows[row])
          parcels[to].push_back(std::bit_cast<std::uint64_t>(cell));
        parcels[to].push_back(std::bit_cast<std::uint64_t>(times[row]));
      }
    }
  }
  return parcels;
}

}  // namespace

Timeline::Timeline(const Collectives& comm, TableView own, std::span<const double> times,
                   std::vector<std::uint32_t> places, std::optional<std::uint32_t> group)
    : cells_(own), times_(times), places_(std::move(places)) {
  Collectives::Words observed(own.columns);
  for (std::size_t row = 0; row < own.rows; ++row) {
    for (std::size_t j = 0; j < own.columns; ++j) observed[j] += is_gap(own[row][j]) ? 0 : 1;
  }
  const Collectives::Words counts = comm.concatenate(std::span<const std::uint64_t>(observed));
  std::vector parcels = together(comm, [&] {
    return parcels_for(comm.rank(), own, times, {counts.data(), comm.size(), own.columns});
  });
  Collectives::Words words_from_below(comm.size());
  for (Rank to = comm.rank(); to < comm.size(); ++to) words_from_below[to] = parcels[to].size();
  comm.sum_words(words_from_below);
  const Collectives::Words received = comm.trade(std::move(parcels));

  const std::size_t width = own.columns + 1;
  copies_ = Table(received.size() / width, width);
  std::ranges::transform(received, copies_.span().data,
                         [](std::uint64_t word) { return std::bit_cast<double>(word); });
  own_.begin = words_from_below[comm.rank()] / width;
  own_.end = own_.begin + own.rows;
  find_starts(group);
}

Timeline::Timeline(TableView rows, std::span<const double> times, std::span<const LocalRow> starts,
                   std::optional<std::uint32_t> group)
    : cells_(rows),
      times_(times),
      places_(numbers_below(rows.columns)),
      own_{0, rows.rows},
      starts_(starts.begin(), starts.end()) {
  find_starts(group);
}

void Timeline::find_starts(std::optional<std::uint32_t> group) {
  for (LocalRow row = 1; row < size() && group; ++row) {
    if (cell(row, *group) != cell(row - 1, *group)) starts_.push_back(row);
  }
  starts_.insert(starts_.end(), {0, static_cast<LocalRow>(size())});
  std::ranges::sort(starts_);
}

Range Timeline::series_of(std::size_t row) const {
  const auto next = std::ranges::upper_bound(starts_, row);
  return {*std::prev(next), *next};
}

std::vector<LocalRow> Timeline::rows_observing(std::size_t column) const {
  std::vector<LocalRow> rows;
  rows.reserve(size());
  for (LocalRow row = 0; row < size(); ++row) {
    if (!is_gap(cell(row, column))) rows.push_back(row);
  }
  return rows;
}

Neighbours::Neighbours(const Timeline& timeline, std::span<const LocalRow> observing, Range run) {
  const Range series = timeline.series_of(run.begin);
  const auto count_below = [](std::span<const LocalRow> rows, std::size_t row) {
    return static_cast<std::size_t>(std::ranges::lower_bound(rows, row) - rows.begin());
  };
  const std::size_t earlier = count_below(observing, run.begin);
  before = observing.first(earlier).last(std::min(earlier, kReach));
  before = before.subspan(count_below(before, series.begin));
  after = observing.subspan(earlier);
  after = after.subspan(count_below(after.first(std::min(after.size(), run.size())), run.end));
  after = after.first(std::min(after.size(), kReach));
  after = after.first(count_below(after, series.end));
}

}  // namespace kinfill::series
