#include "series/cycles.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/parallel.hpp"

namespace kinfill::series {
namespace {

constexpr double kDaysInYear = 365.2425;
constexpr double kSecondsInDay = 86400;
constexpr std::size_t kMostKnots = 168;

/// Scores less their own mean over the stretch of `length` rows that they are in. That takes out
/// drift and the groups' levels, which would hide a cycle or pass for one.
std::vector<float> without_drift(const Timeline& timeline, Rows<const float> scores,
                                 std::size_t length) {
  std::vector<float> cells(scores.cells().begin(), scores.cells().end());
  const Rows<float> rest{cells.data(), scores.rows, scores.columns};
  for (std::size_t begin = 0, end = 0; begin < rest.rows; begin = end) {
    const std::size_t last = std::min(timeline.series_of(begin).end, rest.rows);
    end = begin + 2 * length > last ? last : begin + length;
    for (std::size_t j = 0; j < rest.columns; ++j) {
      float sum = 0;
      float count = 0;
      for (std::size_t row = begin; row < end; ++row) {
        sum += std::isnan(rest[row][j]) ? 0 : rest[row][j];
        count += std::isnan(rest[row][j]) ? 0 : 1;
      }
      for (std::size_t row = begin; row < end; ++row) rest[row][j] -= sum / count;
    }
  }
  return cells;
}

}  // namespace

Cycles::Cycle::Place Cycles::Cycle::place_of(double time) const {
  const double turns = time / period;
  const double position = (turns - std::floor(turns)) * static_cast<double>(knots);
  if (!(position < static_cast<double>(knots))) return {0, 1, 0};
  const auto knot = static_cast<std::size_t>(position);
  return {knot, (knot + 1) % knots, static_cast<float>(position - static_cast<double>(knot))};
}

float Cycles::Cycle::at(Place place, std::size_t column) const {
  const std::size_t columns = profile.size() / knots;
  return (1 - place.along) * profile[place.knot * columns + column] +
         place.along * profile[place.next * columns + column];
}

// The turns are dealt into two halves, and a profile counts only as far as they agree on it.
double Cycles::Cycle::fit(const Timeline& timeline, Rows<const float> scores, double step) {
  double all_squares = 0;
  const std::size_t columns = scores.columns;
  std::array<std::vector<float>, 2> sums;
  sums.fill(std::vector<float>(knots * columns));
  std::array counts = sums;
  for (std::size_t row = 0; row < scores.rows; ++row) {
    const Place place = place_of(timeline.time(row));
    const std::size_t first = (place.along < 0.5F ? place.knot : place.next) * columns;
    const double turn = std::floor(timeline.time(row) / period + 0.5 / static_cast<double>(knots));
    const std::size_t half = 2 * std::floor(turn / 2) == turn ? 0 : 1;
    for (std::size_t j = 0; j < columns; ++j) {
      const bool is_observed = !std::isnan(scores[row][j]);
      sums[half][first + j] += is_observed ? scores[row][j] : 0;
      all_squares += is_observed ? scores[row][j] * scores[row][j] : 0;
      counts[half][first + j] += is_observed ? 1 : 0;
    }
  }
  profile.assign(knots * columns, 0);
  double gain = 0;
  for (std::size_t j = 0; j < columns; ++j) {
    double shared = 0;
    double squares = 1e-12;
    for (std::size_t at = j; at < profile.size(); at += columns) {
      if (counts[0][at] == 0 || counts[1][at] == 0) continue;
      const float count = counts[0][at] + counts[1][at];
      profile[at] = (sums[0][at] + sums[1][at]) / count;
      shared += count * (sums[0][at] / counts[0][at]) * (sums[1][at] / counts[1][at]);
      squares += count * profile[at] * profile[at];
    }
    const double trust = std::clamp(shared / squares, 0.0, 1.0);
    for (std::size_t at = j; at < profile.size(); at += columns)
      profile[at] *= static_cast<float>(trust);
    gain += trust * trust * shared;
  }
  // With few turns, one of the many periods that are tried would fit this well by chance.
  const double turns = static_cast<double>(scores.rows) * step / period;
  const double by_chance = 26 / (turns * (12 + turns));
  return (gain - by_chance * all_squares) / static_cast<double>(scores.cells().size());
}

// Times are seconds if they were dates, but numbers may be in any unit.
std::vector<Cycles::Cycle> Cycles::candidates(double step) {
  std::vector<double> periods;
  for (const double day : {kSecondsInDay, 1e3 * kSecondsInDay, 1e9 * kSecondsInDay, 1440.0, 24.0,
                           1.0, 1 / kDaysInYear}) {
    for (const double days : {1.0, 7.0, kDaysInYear}) periods.push_back(day * days);
  }
  for (int steps = 2; steps <= 64; ++steps) periods.push_back(steps * step);
  for (const double steps : {kDaysInYear / 7, 96.0, 100.0, 144.0, 288.0, 336.0, 365.0})
    periods.push_back(steps * step);
  std::vector<Cycle> cycles;
  for (const double period : periods) {
    const double steps = std::round(period / step);
    if (!(steps >= 2 && steps < 1e5)) continue;
    for (const double most : {24.0, double{kMostKnots}}) {
      if (most == 24 ? steps <= 24 || steps > 64 : steps > 24)
        cycles.push_back({period, static_cast<std::size_t>(std::min(steps, most))});
    }
  }
  return cycles;
}

Cycles::Cycles(const Sample& sample, Rows<float> scores) {
  constexpr std::size_t kMostCycles = 3;
  constexpr std::size_t kCellsToChooseBy = 1 << 18;
  constexpr double kLeastGain = 0.003;
  const Timeline& timeline = sample.timeline();
  const auto drift_free = [&](const Cycle& cycle, std::size_t rows) {
    const double steps = cycle.period / sample.step();
    return without_drift(timeline, scores.slice(0, rows),
                         static_cast<std::size_t>(std::round(2 * steps)));
  };
  std::vector<Cycle> open = candidates(sample.step());
  const std::size_t some = std::min(scores.rows, fit_count(kCellsToChooseBy, scores.columns));
  while (cycles_.size() < kMostCycles && !open.empty()) {
    std::vector<double> gains(open.size());
    parallel_pieces(open.size(), 1, [&](Range one) {
      Cycle& cycle = open[one.begin];
      gains[one.begin] = cycle.fit(timeline, {drift_free(cycle, some).data(), some, scores.columns},
                                   sample.step());
    });
    const auto best = std::ranges::max_element(gains);
    if (*best < kLeastGain) break;
    Cycle& cycle = cycles_.emplace_back(open[static_cast<std::size_t>(best - gains.begin())]);
    cycle.fit(timeline, {drift_free(cycle, scores.rows).data(), scores.rows, scores.columns},
              sample.step());
    for (std::size_t row = 0; row < scores.rows; ++row) {
      const Cycle::Place place = cycle.place_of(timeline.time(row));
      for (std::size_t j = 0; j < scores.columns; ++j) scores[row][j] -= cycle.at(place, j);
    }
    std::erase_if(open, [&, at = gains.begin()](const Cycle& each) mutable {
      return *at++ < kLeastGain || each.period == cycle.period;
    });
  }
}

Cycles::Cycles(std::size_t columns, MessageReader& reader) {
  for (auto count = reader.get<std::uint64_t>(); count > 0; --count) {
    const Cycle& cycle = cycles_.emplace_back(
        Cycle{reader.get<double>(), reader.get<std::uint64_t>(), reader.get_vector<float>()});
    if (cycle.knots < 2 || cycle.knots > kMostKnots ||
        cycle.profile.size() != cycle.knots * columns)
      throw std::out_of_range("not a cycle");
  }
}

void Cycles::save(MessageWriter& writer) const {
  writer.put(std::uint64_t{cycles_.size()});
  for (const Cycle& cycle : cycles_) {
    writer.put(cycle.period);
    writer.put(std::uint64_t{cycle.knots});
    writer.put_array(cycle.profile);
  }
}

void Cycles::remove(double time, std::span<float> scores) const {
  for (const Cycle& cycle : cycles_) {
    const Cycle::Place place = cycle.place_of(time);
    for (std::size_t j = 0; j < scores.size(); ++j) scores[j] -= cycle.at(place, j);
  }
}

float Cycles::at(double time, std::size_t column) const {
  float sum = 0;
  for (const Cycle& cycle : cycles_) sum += cycle.at(cycle.place_of(time), column);
  return sum;
}

double Cycles::shortest_period() const {
  return cycles_.empty() ? 0 : std::ranges::min_element(cycles_, {}, &Cycle::period)->period;
}

}  // namespace kinfill::series
