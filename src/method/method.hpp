#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "kinfill/options.hpp"
#include "method/fallback.hpp"
#include "method/fill.hpp"
#include "method/metric.hpp"
#include "method/observed_values.hpp"
#include "method/predictor.hpp"
#include "method/scale.hpp"

namespace kinfill {

/// The options, fitted to a training table: all that decides a fill, other than the donors.
struct Method {
  /// Collective on `comm`, whose ranks hold the rest of `train`. It fits the predictor unless it is
  /// given one that was `saved` for the same rows, columns and options.
  Method(
      ShardView train, const Options& chosen, Roles column_roles, const Collectives& comm = {},
      SharedPredictor saved = {}, const std::function<void()>& tick = [] {})
      : Method(train, chosen, std::move(column_roles),
               measure_spreads(train.cells, chosen.scale, comm), comm) {
    predictor = saved ? std::move(saved) : fit_predictor(options, train, roles, comm, tick);
    if (options.strategy == Strategy::random_sample)
      observed.emplace(train, roles, roles.size(), comm);
  }

  /// What a gap of `row` is lent, which `finish_fill` makes a fill. It may have no donors. NaN if
  /// there is nothing to give it.
  [[nodiscard]] double lend(std::span<const double> row, std::size_t column,
                            std::span<Donor> donors, Weights weights) const {
    return donors.empty()
               ? fallback.at(metric.group_of(row), column)
               : WeightedDonors(donors, weights, metric).value(roles[column], options.aggregate);
  }

  Options options;
  Roles roles;
  Metric metric;
  Fallback fallback;
  SharedPredictor predictor;               ///< Null if there is none.
  std::optional<ObservedValues> observed;  ///< For the method that picks one at random.
  /// The earliest version of the arithmetic that gives the same fills as this one, for this table
  /// and these options. Work saved under another must not be mixed in. A change to any fill's bits
  /// takes the next number, for the cases that it touches; docs/formats.md lists them.
  unsigned answer_version;

 private:
  Method(ShardView train, const Options& chosen, Roles column_roles, const Spreads& spreads,
         const Collectives& comm)
      : options(chosen),
        roles(std::move(column_roles)),
        metric(roles, spreads.factors(), options.min_shared),
        fallback(train.cells, roles, options, comm),
        answer_version(spreads.recentred ? 2 : 1) {}
};

}  // namespace kinfill
