#include "series/model.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/parallel.hpp"

namespace kinfill::series {

Model Model::load(Roles roles, MessageReader& reader) {
  const auto require = [](bool holds) {
    if (!holds) throw std::out_of_range("not a model of series");
  };
  Model model{std::move(roles), reader.get<double>()};
  const std::size_t columns = model.roles.size();
  for (auto count = reader.get<std::uint64_t>(); count > 0; --count) {
    const Strip& strip = model.strips.emplace_back(reader);
    require(model.weights.emplace_back(reader.get_vector<Weights>()).size() == strip.axes.size());
    for (const Strip::Axis& axis : strip.axes)
      require(axis.column < columns && is_number(model.roles[axis.column]));
  }
  model.extremes = {reader.get_vector<double>(), reader.get_vector<double>()};
  model.blends = reader.get_vector<ByKind<Blend>>();
  model.errors_of_line = reader.get_vector<double>();
  require(columns <= kMostColumns && model.extremes.lowest.size() == columns &&
          model.extremes.highest.size() == columns && model.blends.size() == columns &&
          model.errors_of_line.size() == columns);
  return model;
}

void Model::save(MessageWriter& writer) const {
  writer.put(step);
  writer.put(std::uint64_t{strips.size()});
  for (std::size_t s = 0; s < strips.size(); ++s) {
    strips[s].save(writer);
    writer.put_array(weights[s]);
  }
  writer.put_array(extremes.lowest);
  writer.put_array(extremes.highest);
  writer.put_array(blends);
  writer.put_array(errors_of_line);
}

Estimates Model::estimate(const Collectives& comm, const TimedRows& rows,
                          std::span<const std::uint32_t> places,
                          const std::function<void()>& tick) const {
  const TableView cells = rows.cells.view();
  const Timeline timeline(comm, cells, rows.times.span(), {places.begin(), places.end()},
                          group_column(roles));
  return together(comm, [&] {
    Estimates estimates(rows);
    std::vector<LocalRow> with_gaps;
    with_gaps.reserve(estimates.rows().size());
    for (LocalRow row = 0; row < cells.rows; ++row) {
      if (count_gaps(cells[row]) > 0) with_gaps.push_back(row);
    }
    const auto row_of = [&](std::size_t i) { return timeline.own().begin + with_gaps[i]; };
    const auto set = [&](std::size_t i, std::size_t column, Estimate estimate) {
      estimates.rows()[i].set(count_gaps(cells[with_gaps[i]].first(places[column])), estimate);
    };

    for (std::size_t s = 0; s < strips.size(); ++s) {
      const Anomalies anomalies(strips[s], timeline, step);
      parallel_pieces(with_gaps.size(), 512, [&](Range some) {
        if (thread_number() == 0) tick();
        Anomalies::Reader reader(anomalies);
        for (std::size_t i = some.begin; i < some.end; ++i) {
          reader.take(row_of(i), {});
          for (std::size_t a = 0; a < reader.gaps().size(); ++a) {
            const std::uint32_t j = reader.gaps()[a];
            const Terms terms = reader.terms(a, {row_of(i), row_of(i) + 1});
            set(i, strips[s].axes[j].column, terms.estimate(weights[s][j][terms.kind]));
          }
        }
      });
    }
    for (std::size_t j = 0; j < roles.size(); ++j) {
      if (roles[j] != Role::category) continue;
      const std::vector<LocalRow> observing = timeline.rows_observing(j);
      parallel_for(with_gaps.size(), 16, [&](std::size_t i) {
        const std::size_t row = row_of(i);
        if (is_gap(timeline.cell(row, j)))
          set(i, j, nearest_level(timeline, row, j, {timeline, observing, {row, row + 1}}, step));
      });
    }
    return estimates;
  });
}

double Model::fill(std::size_t column, const ByKind<Blend>& by_kind, const Estimate& estimate,
                   double by_row) const {
  const double blended = by_kind[estimate.kind].fill(roles[column], estimate, by_row);
  if (!is_number(roles[column]) || is_gap(estimate.value)) return blended;
  return std::clamp(blended, std::min(extremes.lowest[column], estimate.value),
                    std::max(extremes.highest[column], estimate.value));
}

}  // namespace kinfill::series
