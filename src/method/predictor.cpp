#include "method/predictor.hpp"

#include "method/chained_regressions.hpp"
#include "method/regression.hpp"

namespace kinfill {

SharedPredictor fit_predictor(const Options& options, ShardView train, std::span<const Role> roles,
                              const Collectives& comm, const std::function<void()>& tick,
                              std::span<const RowNumber> left_out) {
  if (options.strategy == Strategy::iterative)
    return std::make_shared<ChainedRegressions>(train, roles, comm, left_out, tick);
  return options.regression > 0 ? std::make_shared<Regression>(train, roles, comm, left_out)
                                : nullptr;
}

SharedPredictor load_predictor(const Options& options, std::span<const Role> roles,
                               MessageReader& reader) {
  if (options.strategy == Strategy::iterative)
    return std::make_shared<ChainedRegressions>(roles, reader);
  return options.regression > 0 ? std::make_shared<Regression>(roles, reader) : nullptr;
}

}  // namespace kinfill
