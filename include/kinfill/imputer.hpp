#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kinfill/error.hpp"
#include "kinfill/export.hpp"
#include "kinfill/options.hpp"
#include "kinfill/rows.hpp"

namespace kinfill {

/// A training row that lent to a gap.
struct Neighbor {
  std::uint64_t row;
  double distance;
  double value;
};

/// Ways to follow a transform. Both are called on the calling thread, and may throw to end it,
/// which leaves the table partly filled.
struct Hooks {
  /// Called many times a second while it searches.
  std::function<void()> poll{};
  /// Called for each gap that has donors, once it is filled. They are nearest first.
  std::function<void(std::size_t row, std::size_t column, std::span<const Neighbor>)> filled{};
};

/// Fills gaps from a training table in this process's memory.
///
/// It uses as many threads as OpenMP gives the calling thread. Any number of threads may transform
/// at once, and so may a child after `fork`.
class KINFILL_EXPORT Imputer {
 public:
  /// Indexes `train`, which is not copied: it must stay as it is for as long as this object is
  /// used. Throws InputError for bad options, or a cell that is infinite or beyond kMaxMagnitude.
  explicit Imputer(TableView train, const Options& options = {});

  /// Fills the gaps of `table` in place; those of a column with no training value stay.
  ///
  /// Throws InputError, before it changes anything, if the
  /// table has another width or a bad cell, or shares memory with the training table.
  Tally transform(TableSpan table, const Hooks& hooks = {}) const;

 private:
  struct Fitted;
  TableView train_;
  std::shared_ptr<const Fitted> fitted_;
};

}  // namespace kinfill
