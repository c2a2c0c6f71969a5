#pragma once

#include <map>
#include <span>
#include <vector>

#include "impute/donor_index.hpp"
#include "tune/baselines.hpp"
#include "tune/score.hpp"
#include "tune/task.hpp"

namespace kinfill::tune {

/// Fills this rank's hidden cells under the settings that are tried, and builds the index again for
/// each. Everything here is collective.
class Workbench {
 public:
  /// `means` are what each of those cells gets if it has no donor.
  Workbench(DonorIndex& index, const Task& task, const Scorer& scorer,
            std::span<const double> means)
      : index_(index), task_(task), scorer_(scorer), means_(means) {}

  [[nodiscard]] std::vector<double> predict_hidden() const {
    return predict_by_folds(index_, task_, scorer_, {.regression = 1});
  }

  /// What they are lent under each of `variants`, from one search: a row for each. The variants
  /// differ only in k and the weights.
  [[nodiscard]] Table lend_to_hidden(std::span<const Options> variants);

 private:
  [[nodiscard]] Metric metric_for(const Options& options);

  DonorIndex& index_;
  const Task& task_;
  const Scorer& scorer_;
  std::span<const double> means_;
  std::map<Scale, std::vector<double>> factors_;
};

}  // namespace kinfill::tune
