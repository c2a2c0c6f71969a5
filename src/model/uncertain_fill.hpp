#pragma once

#include <cstdint>
#include <functional>

#include "draw/ensemble.hpp"
#include "model/stages.hpp"

namespace kinfill::model {

/// For some rows, in those of their gaps that have been filled.
struct Intervals {
  TableView fills;
  TableView low;  ///< For a category, the probability of its fill.
  TableView high;
};

/// Fills blocks by the learned method, and says how uncertain each fill is.
struct UncertainFill {
  /// What one holds while it works, at most, besides three copies of a block.
  static constexpr std::uint64_t kBytes = 32 * kMiB;

  /// Throws InputError unless a model of this method has draws and intervals. `learned` is null if
  /// it is still to be fitted.
  static void check(Strategy method, const learn::Model* learned);

  /// As Stages::fill.
  Tally operator()(Filler& filler, RowNumber first, TableSpan block, const GapMask& gaps,
                   const Audit& audit = {}) const;

  const FittedImputer& imputer;
  const Stages& stages;
  const Stages::Input& input;
  const draw::Ensemble* ensemble = nullptr;  ///< Null if no draws are wanted.
  /// These are given some rows of the input's source at a time, in order. Only their `gaps` count.
  /// A draw's cells may be spoiled, and `take_intervals` may be empty.
  std::function<void(std::size_t draw, RowNumber first, const GapMask& gaps, TableSpan cells)>
      take_draw{};
  std::function<void(RowNumber first, const GapMask& gaps, const Intervals&)> take_intervals{};
};

}  // namespace kinfill::model
