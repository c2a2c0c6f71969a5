#include "search/filters/grid.hpp"

#include <algorithm>
#include <array>

#include "core/range.hpp"
#include "core/select.hpp"
#include "method/key.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kSample = 32;
constexpr std::size_t kProbes = 3;
constexpr std::size_t kStrip = 16;
/// A normal column spans 3.4 deviations either way in this many interquartile ranges.
constexpr double kQuartileRanges = 5;

struct Quantiles {
  double lowest = 0;
  double median = 0;
  double highest = 0;
  double quartile_range = 0;

  [[nodiscard]] double range() const { return highest - lowest; }
};

using Strip = std::array<std::array<double, kStrip>, kSample>;

/// Sorts each column of a strip with Batcher's network, which has no branch to mispredict.
void sort_columns(Strip& strip) {
  for (std::size_t run = 1; run < kSample; run *= 2) {
    for (std::size_t gap = run; gap > 0; gap /= 2) {
      for (std::size_t first = gap & (run - 1); first + gap < kSample; first += 2 * gap) {
        if ((first ^ (first + gap)) >= 2 * run) continue;
        for (std::size_t i = first; i < first + gap; ++i) {
#pragma omp simd
          for (std::size_t j = 0; j < kStrip; ++j) {
            const double a = strip[i][j];
            const double b = strip[i + gap][j];
            strip[i][j] = a < b ? a : b;
            strip[i + gap][j] = b > a ? b : a;
          }
        }
      }
    }
  }
}

std::vector<Quantiles> measure_quantiles(TableView table, std::span<const LocalRow> sample) {
  std::vector<Quantiles> quantiles(table.columns);
  for (Range rest{0, table.columns}; !rest.empty();) {
    const Range columns = rest.take(kStrip);
    Strip strip;
    std::array<std::size_t, kStrip> observed{};
    for (auto& row : strip) row.fill(kInfinity);
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const auto cells = table[sample[i]].subspan(columns.begin, columns.size());
      for (std::size_t j = 0; j < cells.size(); ++j) {
        strip[i][j] = cells[j] < kInfinity ? cells[j] : kInfinity;
        observed[j] += is_gap(cells[j]) ? 0 : 1;
      }
    }
    sort_columns(strip);
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const std::size_t n = observed[j];
      if (n == 0) continue;
      quantiles[columns.begin + j] = {strip[0][j], strip[n / 2][j], strip[n - 1][j],
                                      strip[n - 1 - n / 4][j] - strip[n / 4][j]};
    }
  }
  return quantiles;
}

/// The least step at which the distance from `probe` to its nearest unequal row is not clipped.
double step_to_reach_neighbour(TableView table, std::span<const LocalRow> sample, LocalRow probe,
                               const Metric& metric, std::span<const double> factors, double steps,
                               double largest_sum) {
  const auto row = table[probe];
  const auto difference = [&](LocalRow other, std::size_t j) {
    const double own = row[j] - table[other][j];
    return metric.is_category(j) ? std::ceil(std::abs(own)) : own * factors[j];
  };
  double best_key = kInfinity;
  double best_sum = 0;
  LocalRow best = probe;
  for (const LocalRow other : sample) {
    const double sum = sum_in_order(
        row.size(), [&](std::size_t j) { return difference(other, j) * difference(other, j); });
    std::size_t shared = 0;
    for (std::size_t j = 0; j < row.size(); ++j) shared += is_gap(difference(other, j)) ? 0 : 1;
    if (sum > 0 && sum / static_cast<double>(shared) < best_key) {
      best_key = sum / static_cast<double>(shared);
      best_sum = sum;
      best = other;
    }
  }
  double widest = 0;
  for (std::size_t j = 0; j < row.size(); ++j) {
    widest = std::max(widest, std::abs(difference(best, j)));
  }
  return std::max(widest / (0.8 * steps), std::sqrt(best_sum / (0.7 * largest_sum)));
}

}  // namespace

LeafGrid fit_grid(TableView table, std::span<const LocalRow> rows, const ColumnOrder& order,
                  double steps, double largest_sum, double least_step) {
  const std::vector<LocalRow> sample = sample_of(rows, std::min(kSample, rows.size()));
  const std::vector<Quantiles> quantiles = measure_quantiles(table, sample);

  const Metric& metric = order.metric();
  std::vector<double> factors(metric.factors().begin(), metric.factors().end());
  for (const std::uint32_t column : order.outsized()) factors[column] = 0;
  double bulk = 0;
  double range = 0;
  for (std::size_t j = 0; j < quantiles.size(); ++j) {
    const Quantiles& column = quantiles[j];
    bulk = std::max(bulk,
                    factors[j] * std::min(column.range(), kQuartileRanges * column.quartile_range));
    range = std::max(range, factors[j] * column.range());
  }
  // In few dimensions most queries that reach a leaf lie outside it.
  const double margin = 1 + 4 / static_cast<double>(table.columns);
  std::array<double, kProbes> reaches{};
  for (std::size_t i = 0; i < kProbes; ++i) {
    const LocalRow probe = sample[i * sample.size() / kProbes];
    reaches[i] = step_to_reach_neighbour(table, sample, probe, metric, factors, steps, largest_sum);
  }
  std::ranges::sort(reaches);

  LeafGrid grid;
  grid.step =
      std::max({(bulk > 0 ? bulk : range) * margin / steps, reaches[kProbes / 2], least_step});
  grid.origins.reserve(table.columns);
  for (std::size_t j = 0; j < quantiles.size(); ++j) {
    const Quantiles& column = quantiles[j];
    const double factor = metric.factors()[j];
    const double half = factor > 0 ? grid.step * steps / 2 / factor : 0;
    const double slack = std::max(0.0, column.range() / 2 - half);
    const double middle = column.lowest + column.range() / 2;
    grid.origins.push_back(std::clamp(column.median, middle - slack, middle + slack) - half);
  }
  return grid;
}

}  // namespace kinfill
