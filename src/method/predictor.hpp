#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/collectives.hpp"
#include "core/shard.hpp"
#include "method/role.hpp"

namespace kinfill {

/// Predicts a row's gaps from its own other cells, with no donors. Every rank has the same one.
///
/// The fill, tuning and models' files know predictors only through this header.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// Fills the gaps that it can. Any number of threads may call it at once.
  virtual void complete(std::span<double> row) const = 0;
  virtual void save(MessageWriter& writer) const = 0;
};

using SharedPredictor = std::shared_ptr<const Predictor>;

/// How much of a fill is the predictor's.
[[nodiscard]] inline double predictor_share(const Options& options) {
  return options.strategy == Strategy::iterative ? 1 : options.regression;
}

/// The predictor that `options` blend in; null if there is none. The rows numbered in `left_out`,
/// which ascends, have no part in it.
///
/// Collective on `comm`, whose ranks hold the rest of `train`. `tick` may throw to give up.
[[nodiscard]] SharedPredictor fit_predictor(const Options& options, ShardView train,
                                            std::span<const Role> roles, const Collectives& comm,
                                            const std::function<void()>& tick,
                                            std::span<const RowNumber> left_out = {});

/// Reads what such a predictor saved, if there is one. Throws std::out_of_range for anything else.
[[nodiscard]] SharedPredictor load_predictor(const Options& options, std::span<const Role> roles,
                                             MessageReader& reader);

}  // namespace kinfill
