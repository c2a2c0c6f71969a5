#pragma once

#include <cstdint>
#include <span>

#include "core/collectives.hpp"
#include "learn/model.hpp"

namespace kinfill::learn {

/// A hidden cell of a held-out row, and what the sources made of it.
struct Outcome {
  std::uint32_t column;
  std::uint32_t half;  ///< Of the held-out rows: 0 or 1.
  double truth;
  Prediction prediction;
};

/// For a number the squared miss, in the column's variances, and for a category 1 if it is wrong.
[[nodiscard]] double loss_of(double fill, double truth, const Margin& margin);

/// Collective on `comm`, whose ranks have the other outcomes. Sets the model's blends and errors.
///
/// For the errors, each half is filled by the blends that the other chooses, so no cell judges a
/// choice that it had a part in.
void choose_blends(std::span<const Outcome> own, const Options& options, const Collectives& comm,
                   Model& model);

}  // namespace kinfill::learn
