#pragma once

#include <cstdint>
#include <functional>

#include "impute/block.hpp"
#include "impute/donor_index.hpp"

namespace kinfill {

/// Fills one rank's rows, a block at a time.
class Filler {
 public:
  Filler(const Method& method, DonorSearch& search, std::uint64_t most_gaps)
      : method_(method), search_(search), wave_(search.make_wave(most_gaps)) {}

  /// Fills the `gaps` of `block` in place. It must not be the training table's memory.
  Tally fill(TableSpan block, const GapMask& gaps, const Audit& audit = {});

 private:
  const Method& method_;
  DonorSearch& search_;
  Queries wave_;
  RowNumber rows_done_ = 0;
};

/// Options fitted to a training table, and the index that finds donors in it. The program, the
/// libraries and tuning all fill through this, on one rank or many.
///
/// Everything but `method` is collective on the index's ranks. If any rank throws, all do.
class FittedImputer {
 public:
  struct Result {
    Tally tally;  ///< Of this rank's table.
    SearchStats stats;
  };

  /// Builds `index` for these options. It must outlive this object, and not be built again
  /// meanwhile. Throws InputError for bad options. `saved` is as for Method.
  FittedImputer(DonorIndex& index, const Options& options, Roles roles, SharedPredictor saved = {});

  [[nodiscard]] const Method& method() const { return method_; }

  /// Fills this rank's `table` in place. `audit` is given rows of that table.
  Result fill(TableSpan table, const OnProgress& on_progress = {}, const Audit& audit = {}) const;

  /// For rows that are not all in memory at once: calls `work`, which fills as many as it likes.
  SearchStats fill_blocks(const OnProgress& on_progress, const std::function<void(Filler&)>& work,
                          std::uint64_t most_gaps = UINT64_MAX) const;

 private:
  const DonorIndex& index_;
  Method method_;
};

}  // namespace kinfill
