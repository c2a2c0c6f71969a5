#include "method/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/parallel.hpp"
#include "stats/means.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill {
namespace {

struct Measures {
  std::vector<double> centres;
  std::vector<double> units;
};

/// `scale` is standard or robust.
Measures measure(TableView table, Scale scale, std::span<const double> ranges,
                 const Collectives& comm) {
  Measures found;
  if (scale == Scale::standard) {
    found.centres = column_means(table, comm);
    found.units = column_deviations(table, found.centres, ranges, comm);
    return found;
  }
  const Table quartiles = column_quantiles(table, std::array{0.25, 0.75}, comm);
  for (std::size_t j = 0; j < table.columns; ++j) {
    found.centres.push_back(quartiles.view()[0][j]);
    found.units.push_back(quartiles.view()[1][j] - quartiles.view()[0][j]);
  }
  return found;
}

}  // namespace

Spreads measure_spreads(TableView train, Scale scale, const Collectives& comm) {
  if (scale == Scale::none) return {};
  const std::vector<double> ranges = column_ranges(train, comm);
  if (scale == Scale::minmax) return {ranges, ranges};
  const Measures first = measure(train, scale, ranges, comm);
  Spreads spreads{ranges, first.units};

  // A mean or a quartile is rounded to the precision of the cells, and far from zero that is no
  // longer small beside their spread. There, the cells are measured again, less their centre.
  constexpr double kFar = 0x1p26;
  std::vector<std::size_t> far;
  for (std::size_t j = 0; j < train.columns; ++j) {
    if (ranges[j] > 0 && std::abs(first.centres[j]) > kFar * first.units[j]) far.push_back(j);
  }
  for (Range rest{0, far.size()}; !rest.empty();) {
    const Range part = rest.take(columns_to_copy(train, comm));
    const auto columns = std::span(far).subspan(part.begin, part.size());
    Table moved(train.rows, columns.size());
    parallel_for(train.rows, columns.size(), [&](std::size_t row) {
      for (std::size_t i = 0; i < columns.size(); ++i)
        moved.span()[row][i] = train[row][columns[i]] - first.centres[columns[i]];
    });
    std::vector<double> own_ranges;
    for (const std::size_t j : columns) own_ranges.push_back(ranges[j]);
    const Measures second = measure(moved.view(), scale, own_ranges, comm);
    for (std::size_t i = 0; i < columns.size(); ++i) spreads.units[columns[i]] = second.units[i];
    for (const std::size_t j : columns) spreads.recentred |= spreads.units[j] != first.units[j];
  }
  return spreads;
}

std::vector<double> Spreads::factors() const {
  // Within these, no factor and no scaled training cell makes a bound overflow.
  constexpr double kLeastUnitOfScale = 1 / kMaxMagnitude;
  constexpr double kLeastShareOfRange = 1e-140;
  std::vector<double> factors;
  for (std::size_t j = 0; j < units.size(); ++j) {
    const double unit = units[j] > 0 ? units[j] : 1;  // A column with no spread stays as it is.
    factors.push_back(1 / std::max({unit, kLeastUnitOfScale, kLeastShareOfRange * ranges[j]}));
  }
  return factors;
}

}  // namespace kinfill
