#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "learn/blind_model.hpp"
#include "series/model.hpp"
#include "series/outage.hpp"
#include "series/trials.hpp"

namespace kinfill::series {

/// Fits a Model in two steps, between which the learned method learns from the same rows. Both are
/// collective on `comm`, which must outlive this.
class Fit {
 public:
  /// Sets all but the blends in `model`, which has its roles and must outlive this. Its
  /// column j lies at `places[j]` of the sorted `rows`. `tick` is called often, and may throw to
  /// give up.
  Fit(const Collectives& comm, const TimedRows& rows, Model& model,
      std::span<const std::uint32_t> places, std::uint64_t seed, const std::function<void()>& tick);

  [[nodiscard]] const Sample& sample() const { return sample_; }

  /// Hides runs of cells from both models, and chooses their blends. The learned model's errors
  /// become those of the blend. Returns an example, if a long enough run could be hidden.
  std::optional<Outage> finish(const learn::BlindModel& learned);

 private:
  struct HiddenRun {
    learn::Trial trial;
    bool is_like_real;
  };

  void fit_strip(const Strip& strip, const std::function<void()>& tick);
  [[nodiscard]] std::vector<HiddenRun> draw_runs(const learn::BlindModel& learned) const;
  [[nodiscard]] std::vector<Outcome> try_runs(std::span<const HiddenRun> runs,
                                              const learn::BlindModel& learned) const;
  void measure_errors(std::span<const Outcome> outcomes, learn::Model& learned);
  [[nodiscard]] std::optional<Outage> show_outage(const learn::BlindModel& learned) const;

  const Collectives& comm_;
  std::uint64_t seed_;
  Sample sample_;
  learn::ColumnGaps gaps_;
  std::vector<std::uint32_t> varying_;  ///< The columns that there is something to predict in.
  Model& model_;
  /// For each strip and each fold, the weights that the other folds choose.
  std::vector<std::array<std::vector<Weights>, Sample::kFolds>> blind_weights_;
};

}  // namespace kinfill::series
