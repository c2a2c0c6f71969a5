#pragma once

#include <cstdint>
#include <functional>

#include "impute/block.hpp"
#include "impute/donor_index.hpp"
#include "impute/learned/learned_filler.hpp"
#include "impute/learned/learner.hpp"

namespace kinfill {

/// What is known beforehand of the rows that a rank will fill. It affects only speed and memory.
struct Expected {
  std::uint64_t most_gaps = UINT64_MAX;
  OwnRows own_rows{};
};

/// What a block is filled with, besides its cells.
struct FillRequest {
  NumberOf number_of = std::identity();  ///< Only a random fill depends on it.
  Audit audit{};
  /// Under the learned method, this may have one for each row, to be set.
  std::span<learn::RowForecast> forecasts{};
};

/// Fills one rank's rows, a block at a time.
class Filler {
 public:
  /// `learned` is null under any other method.
  Filler(const Method& method, const Learned* learned, std::uint64_t seed, DonorSearch& search,
         std::uint64_t most_gaps);

  /// Fills the `gaps` of `block` in place. It must not be the training table's memory.
  Tally fill(TableSpan block, const GapMask& gaps, const FillRequest& request = {});
  /// For long work between blocks: lets the rank attend to the others, and to a request to stop.
  void attend() { search_.report(rows_done_); }
  /// Null under any other method.
  [[nodiscard]] const learn::Model* model() const {
    return learned_ ? &learned_->model() : nullptr;
  }

 private:
  const Method& method_;
  std::uint64_t seed_;
  DonorSearch& search_;
  std::optional<Queries> wave_;  ///< It has either this or the next.
  std::optional<LearnedFiller> learned_;
  RowNumber rows_done_ = 0;
};

/// What fitting found, and a model's file keeps. Each is null if the options have no use for it.
struct FittedParts {
  SharedPredictor predictor{};
  std::shared_ptr<const learn::Model> learned{};
};

/// How to fit, besides the options.
struct FitRequest {
  FittedParts saved{};  ///< For the same rows and options. These are not fitted again.
  /// For each column, its place in the training table's own file, if that may differ. Saved parts
  /// are for that order.
  std::span<const std::uint32_t> train_places{};
  std::uint64_t seed = 1;
  /// Called often. It may throw to give up.
  std::function<void()> tick = [] {};
  JudgeModel judge{};  ///< Shown a model while it is being learned.
};

/// Options fitted to a training table, and the index that finds donors in it. The program, the
/// libraries and tuning all fill through this, on one rank or many.
///
/// What is not a plain accessor is collective on the index's ranks. If any rank throws, all do.
class FittedImputer {
 public:
  struct Result {
    Tally tally;  ///< Of this rank's table.
    SearchStats stats;
  };

  /// Builds `index` for these options. It must outlive this object, and not be built again
  /// meanwhile. The learned method replaces its rows, so it must not have been built before. Throws
  /// InputError for bad options.
  FittedImputer(DonorIndex& index, const Options& options, Roles roles,
                const FitRequest& request = {});

  [[nodiscard]] const Method& method() const { return method_; }
  [[nodiscard]] FittedParts parts() const {
    return {method_.predictor, learned_ ? learned_->model : nullptr};
  }
  /// Null under any other method.
  [[nodiscard]] const Learned* learned() const { return learned_ ? &*learned_ : nullptr; }

  /// Fills this rank's `table` in place. `audit` is given rows of that table.
  Result fill(TableSpan table, const OnProgress& on_progress = {}, const Audit& audit = {}) const;
  /// The same, for only these of its `gaps`.
  Result fill(TableSpan table, const GapMask& gaps, const OnProgress& on_progress = {}) const;

  /// For rows that are not all in memory at once: calls `work`, which fills as many as it likes.
  SearchStats fill_blocks(const OnProgress& on_progress, const std::function<void(Filler&)>& work,
                          const Expected& expected) const;

 private:
  Result fill(TableSpan table, const GapMask* gaps, const OnProgress& on_progress,
              const Audit& audit) const;

  const DonorIndex& index_;
  Method method_;
  std::uint64_t seed_;
  std::optional<Learned> learned_;
};

}  // namespace kinfill
