#include "tune/learned_findings.hpp"

#include <algorithm>
#include <cmath>

#include "core/select.hpp"

namespace kinfill::tune {

std::vector<ColumnFindings> findings_of(const Learned& learned) {
  constexpr std::size_t kMostInformers = 4;
  const learn::Model& model = *learned.model;
  const std::size_t columns = model.encoding.columns();
  std::vector<ColumnFindings> all(columns);
  for (std::size_t j = 0; j < columns; ++j) {
    const learn::ColumnError& error = model.errors[j];
    if (error.cells == 0) continue;
    const learn::Margin& margin = model.encoding[j];
    const auto figure = [&](double loss) {
      return is_number(margin.role) ? std::sqrt(loss) * margin.deviation : 1 - loss;
    };
    ColumnFindings& found = all[learned.places[j]] = {figure(error.of_fills), figure(error.of_mean),
                                                      model.blends[j][0]};
    if (model.encoding.is_wide() || error.of_fills > 0.96 * error.of_mean) continue;
    const std::span<const float> weights = model.metrics[j];
    std::vector<std::uint32_t> others = numbers_below(columns);
    std::ranges::stable_sort(others, std::greater(),
                             [&](std::uint32_t other) { return weights[other]; });
    for (const std::uint32_t other : std::span(others).first(std::min(columns, kMostInformers))) {
      if (weights[other] >= weights[others[0]] / 10)
        found.informers.push_back({learned.places[other], weights[other]});
    }
  }
  return all;
}

}  // namespace kinfill::tune
