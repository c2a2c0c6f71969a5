#pragma once

#include <span>
#include <utility>

#include "kinfill/options.hpp"
#include "method/fallback.hpp"
#include "method/fill.hpp"
#include "method/metric.hpp"
#include "method/scale.hpp"

namespace kinfill {

/// The options, fitted to a training table: all that decides a fill, other than the donors.
struct Method {
  /// Collective on `peers`, who hold the rest of `train`.
  Method(TableView train, const Options& chosen, Roles column_roles, const Peers& peers = {})
      : options(chosen),
        roles(std::move(column_roles)),
        metric(roles, scale_factors(train, options.scale, peers), options.min_shared),
        fallback(train, roles, options, peers) {}

  /// The fill for a gap of `row`, which may have no donors. NaN if there is nothing to give it.
  [[nodiscard]] double fill(std::span<const double> row, std::size_t column,
                            std::span<Donor> donors, Weights weights) const {
    return donors.empty() ? conform(fallback.at(metric.group_of(row), column), roles[column])
                          : Ballot(donors, weights, metric).fill(roles[column], options.aggregate);
  }

  Options options;
  Roles roles;
  Metric metric;
  Fallback fallback;
};

}  // namespace kinfill
