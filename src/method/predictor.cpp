#include "method/predictor.hpp"

#include "method/regression.hpp"

namespace kinfill {

SharedPredictor fit_predictor(const Options& options, ShardView train, std::span<const Role> roles,
                              const Collectives& comm, std::span<const RowNumber> left_out) {
  return options.regression > 0 ? std::make_shared<Regression>(train, roles, comm, left_out)
                                : nullptr;
}

SharedPredictor load_predictor(const Options& options, std::span<const Role> roles,
                               MessageReader& reader) {
  return options.regression > 0 ? std::make_shared<Regression>(roles, reader) : nullptr;
}

}  // namespace kinfill
