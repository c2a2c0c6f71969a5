#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "impute/block.hpp"
#include "impute/learned/pool_search.hpp"
#include "impute/learned/row_predictor.hpp"

namespace kinfill {

/// A learned model, as one index and one order of columns use it.
struct Learned {
  std::shared_ptr<const learn::Model> model;
  learn::SearchSpace space;
  learn::Kernels kernels;
  /// For each of the model's columns, its place in the rows to be filled.
  std::vector<std::uint32_t> places;

  /// On a table with this many gaps in each column.
  [[nodiscard]] learn::ExpectedError expected_error(std::span<const std::uint64_t> gaps) const {
    return expected_error(gaps, model->errors);
  }
  /// The same, if the model's columns had these errors.
  [[nodiscard]] learn::ExpectedError expected_error(
      std::span<const std::uint64_t> gaps, std::span<const learn::ColumnError> errors) const;
};

/// Fills blocks of rows by the learned method.
class LearnedFiller {
 public:
  LearnedFiller(const Method& method, const Learned& learned, DonorSearch& search,
                std::uint64_t most_gaps);

  /// As `fill_block`. Meanwhile, the count of rows done goes through `progress`. `forecasts` is
  /// empty, or has one for each row, which it sets.
  Tally fill(TableSpan block, const GapMask& gaps, Range progress, const Audit& audit,
             std::span<learn::RowForecast> forecasts);
  [[nodiscard]] const learn::Model& model() const { return model_; }

 private:
  class PendingRows;

  const Method& method_;
  const Learned& learned_;
  const learn::Model& model_;
  PoolSearch pools_;
  std::vector<RowPredictor> predictors_;  ///< By thread.
};

}  // namespace kinfill
