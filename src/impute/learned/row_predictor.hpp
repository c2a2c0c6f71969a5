#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/parallel.hpp"
#include "learn/global_predictor.hpp"
#include "learn/local_predictor.hpp"

namespace kinfill {

/// One thread's means of predicting a row's gaps from every source.
struct RowPredictor {
  RowPredictor(const learn::Model& model, const learn::Kernels& kernels)
      : global(model, kernels), local(model, kernels) {}

  /// Sets `predictions` for these columns of the row that `global` has taken up. `lent(i)` is
  /// called for each that has donors, while `local` can list them.
  template <class Lent>
  void predict(std::span<const double> row, std::span<const std::uint32_t> columns,
               std::span<const learn::Candidates> pools, std::optional<learn::Exclusion> exclusion,
               const Lent& lent) {
    predictions.resize(std::max(predictions.size(), columns.size()));
    for (std::size_t i = 0; i < columns.size(); ++i) global.predict(columns[i], predictions[i]);
    local.for_fits(row, columns, pools, exclusion, [&](std::span<const std::uint32_t> some) {
      for (const std::uint32_t& column : some) {
        const auto i = static_cast<std::size_t>(&column - columns.data());
        local.predict(column, predictions[i]);
        lent(i);
      }
    });
  }

  learn::GlobalPredictor global;
  learn::LocalPredictor local;
  std::vector<learn::Prediction> predictions;
};

}  // namespace kinfill
