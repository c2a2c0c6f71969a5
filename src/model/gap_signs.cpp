#include "model/gap_signs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "core/select.hpp"
#include "learn/column_gaps.hpp"
#include "schema/flags.hpp"
#include "schema/outlying_codes.hpp"
#include "schema/times.hpp"
#include "stats/robust_spread.hpp"
#include "stats/shared_sample.hpp"

namespace kinfill::model {
namespace {

using Features = std::vector<std::uint32_t>;

std::string option_for(std::string_view flag, std::string_view list) {
  return fmt::format("{} {}", flag, io::shell_word(list));
}

/// Each value's rank among the others, scaled to a mean of 0 and a deviation of about 1.
std::vector<double> rank_scores(std::vector<double> cells) {
  std::vector<double> sorted = cells;
  std::erase_if(sorted, is_gap);
  std::ranges::sort(sorted);
  for (double& cell : cells) {
    if (is_gap(cell)) continue;
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), cell);
    const auto twice = static_cast<double>((first - sorted.begin()) + (last - sorted.begin()));
    cell = std::sqrt(3.0) * (twice / static_cast<double>(sorted.size()) - 1);
  }
  return cells;
}

/// How one column's scores go with another's values, and with its gaps.
struct Association {
  Association(std::span<const double> own, std::span<const double> other) {
    std::array<double, 2> counts{};
    std::array<double, 2> sums{};
    std::array<schema::ValueRange, 2> ranges{};
    double own_sum = 0;
    double own_squares = 0;
    double squares = 0;
    double products = 0;
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (is_gap(other[i])) continue;
      counts[is_gap(own[i]) ? 1 : 0] += 1;
      sums[is_gap(own[i]) ? 1 : 0] += other[i];
      auto& [lowest, highest] = ranges[is_gap(own[i]) ? 1 : 0];
      lowest = std::min(lowest, other[i]);
      highest = std::max(highest, other[i]);
      if (is_gap(own[i])) continue;
      own_sum += own[i];
      own_squares += own[i] * own[i];
      squares += other[i] * other[i];
      products += own[i] * other[i];
    }
    constexpr double kFewest = 12;
    if (std::ranges::min(counts) < kFewest) return;
    const double n = counts[0];
    const double spreads =
        (own_squares - own_sum * own_sum / n) * (squares - sums[0] * sums[0] / n);
    if (spreads > 0) correlation = (products - own_sum * sums[0] / n) / std::sqrt(spreads);
    is_rule = ranges[1].highest <= ranges[0].lowest || ranges[0].highest <= ranges[1].lowest;
    shift = sums[1] / counts[1] - sums[0] / n;
    standard_error = std::sqrt(1 / counts[0] + 1 / counts[1]);
  }

  double correlation = 0;
  double shift = 0;  ///< The other's mean beside gaps, less that beside values.
  double standard_error = 1;
  bool is_rule = false;  ///< The other decides where the gaps are, as age does for some questions.
};

/// Those of some columns in which a row with a gap is low in the column most like it.
Features lacking_in_low_rows(TableView sample, const Features& columns) {
  std::vector<std::vector<double>> scores;
  for (std::size_t j = 0; j < sample.columns; ++j) {
    std::vector<double> cells;
    for (std::size_t i = 0; i < sample.rows; ++i) cells.push_back(sample[i][j]);
    scores.push_back(rank_scores(std::move(cells)));
  }
  constexpr std::size_t kFewLevels = 20;
  Features found;
  for (std::size_t j = 0; j < scores.size(); ++j) {
    std::optional<Association> best;
    for (std::size_t k = 0; k < scores.size(); ++k) {
      const Association each(scores[j], scores[k]);
      if (k != j && (!best || std::abs(each.correlation) > std::abs(best->correlation)))
        best = each;
    }
    if (!best || std::abs(best->correlation) < 0.4 || best->is_rule) continue;
    // An amount that can be too low to measure is positive, and is not a scale of a few levels.
    const std::vector<double> seen = observed_cells(sample, j);
    if (std::ranges::min(seen) <= 0 || std::set(seen.begin(), seen.end()).size() <= kFewLevels)
      continue;
    const double fall = best->correlation > 0 ? -best->shift : best->shift;
    if (fall > std::max(0.75, 4 * best->standard_error)) found.push_back(columns[j]);
  }
  return found;
}

/// Whether among many columns of one measure, such as proteins, the lower ones have more gaps.
bool are_low_columns_gappier(const Features& columns, const Profile& profile) {
  constexpr std::size_t kMany = 100;
  if (columns.size() < kMany) return false;
  std::vector<double> levels;
  std::vector<double> counts;
  for (const std::uint32_t j : columns) {
    // The highest value, since low ones going missing do not raise it.
    levels.push_back(profile[j].highest);
    counts.push_back(static_cast<double>(profile[j].observed));
  }
  levels = rank_scores(std::move(levels));
  counts = rank_scores(std::move(counts));
  return std::inner_product(levels.begin(), levels.end(), counts.begin(), 0.0) >
         0.5 * static_cast<double>(columns.size());
}

/// Half the mean square of the change over `lag` rows, in variances.
double variogram(TableView rows, std::size_t column, std::size_t lag, double unit) {
  double sum = 0;
  double count = 0;
  for (std::size_t i = lag; i < rows.rows; i += 1 + rows.rows / 512) {
    const double change = (rows[i][column] - rows[i - lag][column]) / unit;
    sum += is_gap(change) ? 0 : std::min(change * change, 100.0) / 2;
    count += is_gap(change) ? 0 : 1;
  }
  return count >= 10 ? sum / count : 1;
}

}  // namespace

std::optional<io::Hint> find_low_gaps(const Collectives& comm, const schema::Source& table,
                                      TableView own_rows, const Profile& profile) {
  constexpr std::size_t kMostColumns = 32;
  constexpr std::size_t kMostRows = 1024;
  const schema::Features& features = table.features();
  Features numbers = numbers_below(table.columns());
  std::erase_if(numbers, [&](std::uint32_t j) {
    return !is_number(features.roles[j]) || profile[j].observed == 0;
  });
  if (!features.censored.empty() || profile.gaps() == 0 || numbers.empty()) return {};
  const auto gaps_in = [&](const Features& columns) {
    std::uint64_t gaps = 0;
    for (const std::uint32_t j : columns) gaps += profile.rows() - profile[j].observed;
    return gaps;
  };
  constexpr std::string_view kFinding =
      "gaps go with low values{}, so their fills are likely too high, and no error can be given; "
      "if they are values too low to measure,{}";
  if (are_low_columns_gappier(numbers, profile)) {
    const std::string first =
        table.is_transposed() ? fmt::format(" leave out {}, and", schema::kFlags.transpose) : "";
    return io::Hint{fmt::format(kFinding, "", first), option_for(schema::kBelowLimitFlag, "*")};
  }
  if (table.is_transposed()) return {};
  const Features some = sample_of(numbers, std::min(numbers.size(), kMostColumns));
  const Table sample = SharedSample({own_rows}, kMostRows, {}, comm).gather(some);
  const Features found = lacking_in_low_rows(sample.view(), some);
  if (2 * gaps_in(found) <= gaps_in(some)) return {};
  const schema::Names names = schema::names_of(table.sheet());
  Features columns;
  for (const std::uint32_t j : found) columns.push_back(table.sheet_columns()[j]);
  return io::Hint{fmt::format(kFinding, " in " + schema::mention(names, columns), ""),
                  option_for(schema::kBelowLimitFlag,
                             some.size() < numbers.size() ? "*" : schema::list_of(names, columns))};
}

SeriesSigns::SeriesSigns(const Collectives& comm, const schema::Source& table, TableView own_rows) {
  constexpr std::size_t kGapsLookedAt = 32;
  constexpr std::size_t kFewestRows = 50;
  if (table.is_transposed() || !table.time_columns().empty() ||
      table.columns() > learn::Encoding::kMostNarrow)
    return;
  const std::vector time = on_root(comm, [&] { return schema::find_time_columns(table.sheet()); });
  if (time.empty()) return;
  option_ = option_for(schema::kTimeFlag, schema::list_of(schema::names_of(table.sheet()), time));

  const std::size_t wanted = fit_count(1 << 18, own_rows.columns);
  RowNumber above = own_rows.rows;
  comm.sum_below({&above, 1});
  const std::vector cells = comm.concatenate(
      own_rows.slice(0, std::min(own_rows.rows, wanted - std::min(wanted, above))).cells());
  const TableView rows{cells.data(), cells.size() / own_rows.columns, own_rows.columns};
  if (rows.rows < kFewestRows) return;
  const learn::ColumnGaps gaps(rows);
  errors_.resize(rows.columns);
  for (std::size_t j = 0; j < rows.columns; ++j) {
    const double unit = RobustSpread(observed_cells(rows, j)).unit;
    if (!is_number(table.features().roles[j]) || unit == 0) continue;
    const auto half_square = [&](std::size_t lag) { return variogram(rows, j, lag, unit); };
    const auto add = [&](std::size_t since, std::size_t until) {
      const double along = static_cast<double>(since) / static_cast<double>(since + until);
      errors_[j].push_back(2 * ((1 - along) * half_square(since) + along * half_square(until) -
                                along * (1 - along) * half_square(since + until)));
    };
    const std::size_t count = std::min(gaps.in(j), kGapsLookedAt);
    if (count == 0) add(1, 1);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t row = gaps.nth_row_lacking(j, sample_place(i, count, gaps.in(j)));
      const Range run = gaps.run_at(row, j);
      add(row + 1 - run.begin, run.end - row);
    }
    is_smooth_ |= half_square(1) < 0.3;
  }
}

std::optional<io::Hint> SeriesSigns::hint(const Learned& learned,
                                          std::span<const std::uint64_t> gaps) const {
  if (!is_smooth_) return {};
  // As if the line and the row told of a gap independently.
  std::vector<learn::ColumnError> errors = learned.model->errors;
  for (std::size_t j = 0; j < errors.size(); ++j) {
    const Errors& of_line = errors_[learned.places[j]];
    const double of_row =
        std::exchange(errors[j].of_fills, of_line.empty() ? errors[j].of_fills : 0);
    for (const double error : of_line) {
      const double news = 1 / std::clamp(error, 1e-6, 1.0) - 1;
      errors[j].of_fills += of_row / (1 + of_row * news) / static_cast<double>(of_line.size());
    }
  }
  const double now = learned.expected_error(gaps).error;
  const double then = learned.expected_error(gaps, errors).error;
  if (!(then < 0.97 * now)) return {};
  return io::Hint{
      fmt::format(
          "the rows look like a series, and what lies before and after each gap might bring the "
          "error from {:.2f} to about {:.2f} or less; if later values may be used,",
          now, then),
      option_};
}

}  // namespace kinfill::model
