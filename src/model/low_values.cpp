#include "model/low_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/select.hpp"
#include "kinfill/error.hpp"
#include "model/logarithms.hpp"
#include "stats/elementary.hpp"

namespace kinfill::model {
namespace {

constexpr std::uint64_t kLimitsAtOnce = 1 << 20;

/// A row for each of `numbers`, which ascend, with a cell for each feature.
Table read_limits(const Share& share, std::span<const RowNumber> numbers,
                  std::span<const std::uint32_t> logged) {
  const std::span<const std::uint32_t> censored = share.source.features().censored;
  std::vector<std::uint32_t> columns;
  for (const std::uint32_t j : censored) columns.push_back(share.source.sheet_columns()[j]);
  Table limits(numbers.size(), share.source.columns());
  std::ranges::fill(limits.span().cells(), kGap);
  for (std::size_t i = 0; i < numbers.size();) {
    share.tick();
    const RowNumber first = numbers[i];
    const auto past =
        std::ranges::lower_bound(numbers, first + fit_count(kLimitsAtOnce, columns.size()));
    Table block(*std::prev(past) + 1 - first, columns.size());
    share.source.sheet().read_limits(first, columns, block.span());
    for (; i < static_cast<std::size_t>(past - numbers.begin()); ++i) {
      for (std::size_t c = 0; c < censored.size(); ++c)
        limits.span()[i][censored[c]] = block.view()[numbers[i] - first][c];
    }
  }
  for (const std::uint32_t j : logged) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (!(limits.view()[i][j] <= 0)) continue;
      throw InputError(fmt::format("{}: {}: column {} has a limit of {}, which has no logarithm",
                                   share.source.sheet().label(),
                                   share.source.sheet().place_of(numbers[i]),
                                   io::cite(share.source.name_of(j)), limits.view()[i][j]));
    }
  }
  take_logs(limits.span(), logged);
  return limits;
}

}  // namespace

censoring::Model LowValues::fit(const Collectives& comm, const Share& train, TableView rows,
                                const Profile& profile) const {
  const std::size_t count = std::min(profile.rows(), censoring::Model::sample_rows(rows.columns));
  std::vector<RowNumber> numbers;
  for (std::size_t i = 0; i < count; ++i) {
    const RowNumber number = sample_place(i, count, profile.rows()) - train.offset;
    if (train.rows.holds(number)) numbers.push_back(number);
  }
  const Table own_limits = together(comm, [&] { return read_limits(train, numbers, logged); });
  std::vector<double> cells;
  std::vector<double> limits;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    for (const std::uint32_t j : places) {
      cells.push_back(rows[numbers[i] - train.rows.begin][j]);
      limits.push_back(own_limits.view()[i][j]);
    }
  }
  cells = comm.concatenate(std::span<const double>(cells));
  limits = comm.concatenate(std::span<const double>(limits));

  const schema::Features& features = train.source.features();
  std::vector<std::uint32_t> usable;
  std::vector<censoring::Column> columns(places.size());
  for (std::uint32_t column = 0; column < places.size(); ++column) {
    const std::uint32_t j = places[column];
    if (!is_number(features.roles[j]) || profile[j].observed == 0) continue;
    usable.push_back(column);
    const bool is_logged = std::ranges::binary_search(logged, j);
    const Profile::Column all = profile[j];
    // A few zeros among amounts do not change what kind of column it is.
    const bool has_stray_zeros = all.lowest == 0 && 20 * all.zeros < all.observed;
    const double lowest = has_stray_zeros ? all.next_lowest : all.lowest;
    columns[column] = {.is_censored = std::ranges::binary_search(features.censored, j),
                       .takes_logs = !is_logged && lowest > 0,
                       .has_negatives = is_logged || lowest < 0,
                       .lowest = is_logged ? elementary::log(lowest) : lowest};
  }
  return {comm,
          {cells.data(), count, rows.columns},
          {limits.data(), count, rows.columns},
          usable,
          columns};
}

std::uint64_t LowValues::fill(const censoring::Model& model, const Share& share,
                              std::span<const RowNumber> numbers, TableSpan rows,
                              const censoring::Pick& pick) const {
  std::uint64_t checksum = 0;
  for (Range rest{0, rows.rows}; !rest.empty();) {
    const Range some = rest.take(fit_count(kLimitsAtOnce, rows.columns));
    const Table limits = read_limits(share, numbers.subspan(some.begin, some.size()), logged);
    std::vector<RowNumber> in_table;
    for (const RowNumber number : numbers.subspan(some.begin, some.size()))
      in_table.push_back(share.offset + number);
    model.fill(rows.slice(some.begin, some.size()), in_table, limits.view(), places, pick);
    std::uint64_t place = in_table.front() * rows.columns;
    for (const double limit : limits.view().cells()) {
      if (!is_gap(limit)) checksum += Random(std::bit_cast<std::uint64_t>(limit), place).next();
      ++place;
    }
  }
  return checksum;
}

}  // namespace kinfill::model
