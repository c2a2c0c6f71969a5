#pragma once

#include <cstdint>
#include <span>

#include "core/collectives.hpp"
#include "learn/model.hpp"

namespace kinfill::learn {

/// For a number the squared miss, in the column's variances, and for a category 1 if it is wrong.
[[nodiscard]] double loss_of(double fill, double truth, const Margin& margin);

/// Collective on `comm`, whose ranks have the other outcomes. Sets the model's blends, errors and
/// calibration.
///
/// For the errors, each half is filled by the blends that the other chooses, so no cell judges a
/// choice that it had a part in.
void choose_blends(std::span<const Outcome> own, const Options& options, const Collectives& comm,
                   Model& model);

}  // namespace kinfill::learn
