#pragma once

#include <cstddef>
#include <functional>

#include "learn/model.hpp"
#include "learn/trials.hpp"

namespace kinfill::learn {

/// Rows of the training table in which cells are hidden.
struct TrialRows {
  TableView cells;
  std::function<RowNumber(std::size_t)> number_of;  ///< It ascends.
};

/// A model that is all but finished, and has still not seen some rows. A stage that builds on its
/// fills can judge them on those.
struct BlindModel {
  using Draw = std::function<Trial(std::size_t)>;
  using TakeFill = std::function<void(std::size_t, double)>;

  Model& model;
  std::size_t cells_per_column;  ///< How many it is worth hiding.
  std::function<bool(RowNumber)> has_seen;
  /// Collective on the ranks that learn. Fills the one scored cell of each of this rank's `count`
  /// trials, on many threads.
  std::function<void(const TrialRows&, std::size_t count, const Draw&, const TakeFill&)> fill;
};

}  // namespace kinfill::learn
