#pragma once

#include <span>
#include <vector>

#include "learn/model.hpp"

namespace kinfill::learn {

/// Predicts a row's gaps from its own other cells, with no donors. One thread at a time may use it.
class GlobalPredictor {
 public:
  GlobalPredictor(const Model& model, const Kernels& kernels) : model_(model), kernels_(kernels) {}

  /// Takes up a row, for the calls of `predict` that follow. Without the mixtures, the
  /// regression stands in for them.
  void take(std::span<const double> row, bool with_mixtures);
  /// Sets every source for one of its gaps. The donors' get the regression's value, until any are
  /// found.
  void predict(std::size_t column, Prediction& prediction) const;

  /// Writes a training row's record. See record.hpp.
  void write_record(std::span<const double> row, std::span<double> record);

 private:
  /// Of one input that is a gap.
  struct Expectation {
    double mean = 0;
    double square = 0;
    double value = 0;  ///< For a number, in the column's own units.
  };

  void consult(std::span<const double> row, std::span<const Mixture> mixtures, bool wants_values);
  /// The chance of a category's i-th common level.
  [[nodiscard]] double chance_of(const Margin& margin, std::size_t i) const;

  const Model& model_;
  Kernels kernels_;
  bool is_mixed_ = false;  ///< Mixtures were consulted for the row in hand.
  std::vector<double> linear_;
  std::vector<float> inputs_;
  std::vector<Expectation> expected_;
  Posterior posterior_;
};

}  // namespace kinfill::learn
