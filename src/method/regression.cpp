#include "method/regression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "core/strips.hpp"
#include "stats/shared_sample.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kStripColumns = 128;
constexpr std::size_t kMostColumns = 65536;

/// Dozens of rows for each slope, at the least. More would gain a percent or so.
std::size_t sample_size(std::size_t columns) {
  return std::clamp<std::size_t>(fit_count(1 << 20, columns), 4096, 32768);
}

/// The range of some values, less any that lie far beyond the rest. One stray -999 would otherwise
/// set every slope of its column. The values are taken by copy, as each library shuffles its own
/// way.
std::pair<double, double> fences_of(std::vector<double> values) {
  constexpr double kReach = 2;  // In widths of the middle 98%.
  const auto [lowest, highest] = std::ranges::minmax(values);
  const auto ranked = [&](std::size_t place) {
    std::nth_element(values.data(), &values[place], values.data() + values.size());
    return values[place];
  };
  const std::size_t tail = (values.size() + 90) / 100;
  const double low = ranked(tail);
  const double high = ranked(values.size() - 1 - tail);
  const double reach = low < high ? kReach * (high - low) : kInfinity;
  // Adding zero makes both zeros one, whichever was found.
  return {std::max(lowest, low - reach) + 0.0, std::min(highest, high + reach) + 0.0};
}

}  // namespace

std::string Regression::objection(std::span<const Role> roles) {
  if (group_column(roles)) return "it would carry values from one group to another";
  if (roles.size() <= kMostColumns) return {};
  return fmt::format("it takes up to {} columns, and there are {}", kMostColumns, roles.size());
}

std::size_t Regression::bytes_for(std::size_t columns) {
  return columns * ((kStripColumns + 3) * sizeof(double) + sizeof(Axis));
}

void Regression::Axis::measure(TableView sample, std::size_t j) {
  std::vector<double> cells;
  for (std::size_t row = 0; row < sample.rows; ++row) {
    if (!is_gap(sample[row][j])) cells.push_back(sample[row][j]);
  }
  if (cells.empty()) return;
  std::tie(lowest, highest) = fences_of(cells);
  if (lowest == highest) return;
  observed = cells.size();
  double sum = 0;
  for (double& cell : cells) sum += cell = to_model(cell);
  mean = sum / static_cast<double>(observed);
  double squares = 0;
  for (const double cell : cells) squares += (cell - mean) * (cell - mean);
  deviation = std::sqrt(squares / static_cast<double>(observed));
}

// A line is trusted only between the fences. Both of these keep a NaN.

double Regression::Axis::to_model(double cell) const {
  return ((std::clamp(cell, lowest, highest) - lowest) / (highest - lowest) - mean) / deviation;
}

double Regression::Axis::from_model(double value) const {
  return std::clamp(lowest + (mean + value * deviation) * (highest - lowest), lowest, highest);
}

Regression::Strip::Strip(TableView sample, std::span<const std::uint32_t> columns) {
  std::vector<Axis> all(columns.size());
  parallel_for(all.size(), sample.rows, [&](std::size_t j) { all[j].measure(sample, j); });
  std::vector<std::uint32_t> order = numbers_below(all.size());
  std::erase_if(order, [&](std::uint32_t j) { return all[j].observed == 0; });
  std::ranges::sort(order, {},
                    [&](std::uint32_t j) { return std::pair(sample.rows - all[j].observed, j); });
  for (const std::uint32_t j : order) axes.emplace_back(all[j]).column = columns[j];

  Table standard(sample.rows, axes.size() + 1);
  parallel_for(sample.rows, axes.size(), [&](std::size_t row) {
    standard.span()[row][0] = 1;
    for (std::size_t a = 0; a < axes.size(); ++a)
      standard.span()[row][a + 1] = axes[a].to_model(sample[row][order[a]]);
  });
  model = LinearModel(standard.view());
}

Regression::Regression(ShardView train, std::span<const Role> roles, const Collectives& comm,
                       std::span<const RowNumber> left_out) {
  std::vector<std::uint32_t> numbers = numbers_below(roles.size());
  std::erase_if(numbers, [&](std::uint32_t j) { return !is_number(roles[j]); });
  const SharedSample sample(train, sample_size(numbers.size()), left_out, comm);
  const std::vector columns = cut_into_strips(numbers, kStripColumns);
  for (Range rest{0, columns.size()}; !rest.empty();) {
    const Range round = rest.take(comm.size());
    const std::size_t own = round.begin + comm.rank();
    Table cells;
    for (std::size_t strip = round.begin; strip < round.end; ++strip) {
      Table gathered = sample.gather(columns[strip]);
      if (strip == own) cells = std::move(gathered);
    }
    MessageWriter writer;
    together(comm, [&] {
      if (own < round.end) Strip(cells.view(), columns[own]).save(writer);
    });
    for (const Bytes& bytes : comm.all_gather(writer.finish())) {
      if (MessageReader reader(bytes); !reader.done()) strips_.emplace_back(roles, reader);
    }
  }
}

Regression::Strip::Strip(std::span<const Role> roles, MessageReader& reader)
    : axes(reader.get_vector<Axis>()) {
  const auto precision = reader.get_array<double>();
  const std::size_t size = axes.size() + 1;
  const auto is_sound = [&](const Axis& axis) {
    return axis.column < roles.size() && is_number(roles[axis.column]) &&
           axis.lowest < axis.highest;
  };
  if (axes.size() > kStripColumns || precision.size() != size * size ||
      !std::ranges::all_of(axes, is_sound))
    throw std::out_of_range("not a regression");
  model = LinearModel::with_precision({precision.data(), size, size});
}

Regression::Regression(std::span<const Role> roles, MessageReader& reader) {
  for (auto count = reader.get<std::uint64_t>(); count > 0; --count)
    strips_.emplace_back(roles, reader);
}

void Regression::Strip::save(MessageWriter& writer) const {
  writer.put_array(axes);
  writer.put_array(model.precision().cells());
}

void Regression::save(MessageWriter& writer) const {
  writer.put(std::uint64_t{strips_.size()});
  for (const Strip& strip : strips_) strip.save(writer);
}

void Regression::complete(std::span<double> row) const {
  std::array<double, kStripColumns + 1> values;  // NOLINT(*-member-init)
  values[0] = 1;
  for (const auto& [axes, model] : strips_) {
    const auto is_missing = [&](const Axis& axis) { return is_gap(row[axis.column]); };
    if (std::ranges::none_of(axes, is_missing)) continue;
    for (std::size_t a = 0; a < axes.size(); ++a)
      values[a + 1] = axes[a].to_model(row[axes[a].column]);
    model.complete(std::span(values).first(axes.size() + 1));
    for (std::size_t a = 0; a < axes.size(); ++a) {
      if (is_missing(axes[a])) row[axes[a].column] = axes[a].from_model(values[a + 1]);
    }
  }
}

}  // namespace kinfill
