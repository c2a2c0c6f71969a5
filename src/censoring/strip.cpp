#include "censoring/strip.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "stats/elementary.hpp"
#include "stats/robust_spread.hpp"

namespace kinfill::censoring {

/// What some rows are expected to hold, less the model's means.
struct Strip::Sums {
  explicit Sums(std::size_t size) : cells(size), products(size * size), unseen(size) {}

  void add(const Sums& other) {
    std::ranges::transform(cells, other.cells, cells.begin(), std::plus());
    std::ranges::transform(products, other.products, products.begin(), std::plus());
    for (std::size_t j = 0; j < unseen.size(); ++j)
      std::ranges::copy(other.unseen[j], std::back_inserter(unseen[j]));
  }

  std::vector<double> cells;
  std::vector<double> products;
  /// By column: what the rest of its row says of each censored gap that has no bound.
  std::vector<std::vector<Normal>> unseen;
};

double Strip::Axis::to_model(double cell) const {
  constexpr double kFarthest = 8;
  if (is_gap(cell)) return cell;
  if (takes_logs != 0) cell = elementary::log(cell > 0 ? cell : least);
  return skew.remove(std::clamp((cell - centre) / unit, -kFarthest, kFarthest));
}

double Strip::Axis::from_model(double value) const {
  const double cell = centre + unit * skew.restore(value);
  return takes_logs != 0 ? elementary::exp(cell) : cell;
}

double Strip::Axis::hedged(double value, double edge, double gap_share) const {
  constexpr double kDeepest = 0.7;
  if (value >= edge) return value;
  const double depth = skew.restore(edge) - skew.restore(value);
  const double excess = depth * gap_share * doubt / kDeepest;
  return skew.remove(skew.restore(edge) - depth / std::sqrt(1 + excess * excess));
}

void Strip::Axis::measure(std::vector<double> cells) {
  if (takes_logs != 0) std::ranges::transform(cells, cells.begin(), elementary::log);
  const RobustSpread spread(std::move(cells));
  centre = spread.centre;
  unit = spread.unit > 0 ? spread.unit : 1;
}

std::vector<double> Strip::Axis::to_model(std::vector<double> cells) const {
  for (double& cell : cells) cell = to_model(cell);
  return cells;
}

Strip::Strip(TableView sample, TableView bounds, std::span<const std::uint32_t> columns,
             std::span<const Column> described)
    : precision_(columns.size(), columns.size()) {
  std::vector<std::vector<double>> seen;
  for (const std::uint32_t j : columns) {
    std::vector<double>& cells = seen.emplace_back(observed_cells(sample, j));
    for (double& cell : cells) cell = std::max(cell, described[j].lowest);
    // The sample may lack the table's lowest value, which a hard limit cannot be above.
    if (std::ranges::count(cells, described[j].lowest) == 0) cells.push_back(described[j].lowest);
    std::ranges::sort(cells);
    Axis& axis = axes_.emplace_back(Axis{j, described[j].is_censored, described[j].takes_logs,
                                         described[j].has_negatives, described[j].lowest});
    axis.measure(cells);
    axis.detection = {std::max(axis.to_model(cells.front()), -1.5), 0.3};
    precision_.span()[axes_.size() - 1][axes_.size() - 1] = 1;
  }
  // A column's shape can be seen only once it is known how its values went missing.
  fit(sample, bounds, seen, 12);
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    Axis& axis = axes_[j];
    const std::size_t cells =
        axis.is_censored != 0 ? std::max(sample.rows, seen[j].size()) : seen[j].size();
    axis.skew = Skew::fit(axis.to_model(seen[j]), static_cast<double>(cells), axis.detection);
    const double unseen = 1 - static_cast<double>(seen[j].size()) / static_cast<double>(cells);
    axis.doubt = std::min(
        1.0, std::max({5 * unseen * unseen, -3 * axis.skew.bend, 50 / static_cast<double>(cells)}));
    axis.detection = {axis.skew.remove(axis.detection.limit),
                      std::max(axis.detection.softness, 0.05)};
  }
  fit(sample, bounds, seen, 28);
}

void Strip::fit(TableView sample, TableView bounds, std::span<const std::vector<double>> seen,
                std::size_t passes) {
  constexpr std::size_t kBandRows = 256;
  std::vector<DetectionFit> fits;
  for (std::size_t j = 0; j < axes_.size(); ++j) fits.emplace_back(axes_[j].to_model(seen[j]));
  for (std::size_t pass = 0; pass < passes; ++pass) {
    // Each band is summed by one thread, so the threads change no bit.
    std::vector<Sums> bands(divide_up(sample.rows, kBandRows), Sums(axes_.size()));
    parallel_pieces(sample.rows, kBandRows, [&](Range rows) {
      add_rows(sample.slice(rows.begin, rows.size()), bounds.slice(rows.begin, rows.size()),
               bands[rows.begin / kBandRows]);
    });
    Sums all(axes_.size());
    for (const Sums& band : bands) all.add(band);
    parallel_pieces(axes_.size(), 1, [&](Range one) {
      Detection& detection = axes_[one.begin].detection;
      detection = fits[one.begin].improve(detection, all.unseen[one.begin]);
    });
    maximise(all, static_cast<double>(sample.rows));
  }
  // A limit that is all but hard is taken as hard, so that no fill is above a value that was seen.
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    axes_[j].lowest = fits[j].hardest().limit;
    if (axes_[j].detection.softness < 0.03) axes_[j].detection = fits[j].hardest();
  }
}

void Strip::take(std::span<const double> row, std::span<const double> bounds,
                 std::span<const std::uint32_t> places, Scratch& scratch) const {
  scratch.row.clear();
  scratch.detections.assign(axes_.size(), {});
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    const Axis& axis = axes_[j];
    const std::uint32_t place = places[axis.column];
    scratch.row.push_back(axis.to_model(row[place]) - axis.mean);
    if (axis.is_censored == 0 || !is_gap(row[place])) continue;
    Detection own =
        is_gap(bounds[place]) ? axis.detection : Detection{axis.to_model(bounds[place])};
    own.limit -= axis.mean;
    scratch.detections[j] = own;
  }
  scratch.posterior.take(precision_.view(), scratch.row, scratch.detections);
}

void Strip::add_rows(TableView rows, TableView bounds, Sums& sums) const {
  const std::vector<std::uint32_t> places = numbers_below(rows.columns);
  const TableSpan products{sums.products.data(), axes_.size(), axes_.size()};
  Scratch scratch;
  const Posterior& posterior = scratch.posterior;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    take(rows[i], bounds[i], places, scratch);
    for (std::size_t a = 0; a < posterior.gaps().size(); ++a) {
      const std::size_t j = posterior.gaps()[a];
      scratch.row[j] = posterior.mean(a);
      for (std::size_t b = 0; b <= a; ++b)
        products[j][posterior.gaps()[b]] += posterior.covariance(a, b);
      if (axes_[j].is_censored != 0 && is_gap(bounds[i][axes_[j].column]))
        sums.unseen[j].emplace_back(posterior.cavity(a)).mean += axes_[j].mean;
    }
    for (std::size_t j = 0; j < axes_.size(); ++j) {
      sums.cells[j] += scratch.row[j];
      for (std::size_t k = 0; k <= j; ++k) products[j][k] += scratch.row[j] * scratch.row[k];
    }
  }
}

void Strip::maximise(const Sums& sums, double rows) {
  // As if some more rows had been seen, with no correlation and a deviation of 1. That keeps the
  // system solvable, and a short table's slopes from fitting its noise.
  const auto size = static_cast<double>(axes_.size());
  const double prior_rows = 0.5 + 0.5 * size * size / (size + 0.1 * rows);
  Cholesky system;
  system.factor(axes_.size(), [&](std::size_t j, std::size_t k) {
    const double scatter =
        sums.products[k * axes_.size() + j] - sums.cells[j] * sums.cells[k] / rows;
    return (scatter + (j == k ? prior_rows : 0)) / (rows + prior_rows);
  });
  system.invert(precision_.span());
  for (std::size_t j = 0; j < axes_.size(); ++j) axes_[j].mean += sums.cells[j] / rows;
}

void Strip::fill(std::span<double> row, RowNumber number, std::span<const double> bounds,
                 std::span<const std::uint32_t> places, const Pick& pick, Scratch& scratch) const {
  const auto is_wanted = [&](const Axis& axis) {
    return axis.is_censored != 0 && is_gap(row[places[axis.column]]);
  };
  if (std::ranges::none_of(axes_, is_wanted)) return;
  take(row, bounds, places, scratch);
  const double gap_share =
      static_cast<double>(scratch.posterior.gaps().size()) / static_cast<double>(axes_.size());
  for (std::size_t a = 0; a < scratch.posterior.gaps().size(); ++a) {
    const std::size_t j = scratch.posterior.gaps()[a];
    const Axis& axis = axes_[j];
    if (!is_wanted(axis)) continue;
    const std::uint32_t place = places[axis.column];
    const Detection own = scratch.detections[j].value();
    const double limit = own.softness > 0 ? kInfinity : axis.mean + own.limit;
    double picked = scratch.posterior.mean(a);
    if (pick.seed) {
      Random random(Random(*pick.seed, number).next(), axis.column);
      picked = own.draw_unseen(scratch.posterior.cavity(a), random);
      scratch.posterior.move(a, {picked, 0});
    } else if (!is_gap(pick.quantile)) {
      picked = own.quantile_unseen(scratch.posterior.cavity(a), pick.quantile);
    }
    const double value = std::min(axis.mean + picked, limit);
    const double fill =
        axis.from_model(axis.hedged(value, std::min(axis.lowest, limit), gap_share));
    row[place] = std::fmin(axis.has_negatives != 0 ? fill : std::max(fill, 0.0), bounds[place]);
  }
}

Strip::Strip(MessageReader& reader) : axes_(reader.get_vector<Axis>()) {
  const auto cells = reader.get_array<double>();
  if (axes_.empty() || cells.size() != axes_.size() * axes_.size() ||
      !std::ranges::is_sorted(axes_, {}, &Axis::column))
    throw std::out_of_range("not a model of low values");
  precision_ = copy_of({cells.data(), axes_.size(), axes_.size()});
}

void Strip::save(MessageWriter& writer) const {
  writer.put_array(axes_);
  writer.put_array(precision_.view().cells());
}

}  // namespace kinfill::censoring
