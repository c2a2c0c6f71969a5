#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/range.hpp"
#include "core/table.hpp"
#include "impute/fitted_imputer.hpp"
#include "method/option_table.hpp"
#include "method/role.hpp"
#include "tune/row_sampler.hpp"

namespace kinfill::tune {

using VisitBlock = std::function<void(RowNumber first_row, TableView block)>;

/// What to try settings for, apart from the training table. It is the same on every rank.
struct Task {
  Roles roles;
  RowNumber train_rows = 0;
  RowNumber input_rows = 0;         ///< Of the table that is to be filled.
  std::vector<std::uint64_t> gaps;  ///< That table's, by column.
  /// Shows this rank's share of that table. Empty if the index has its rows as they are.
  std::function<void(const VisitBlock&)> read_input{};
  bool has_separate_input = false;
  /// Collective. Fills some of that table's rows, if an imputer alone would not do it as a run
  /// does.
  std::function<Table(const FittedImputer&, const Sample&)> fill_sample{};

  /// Columns whose gaps have been filled in the index already, so no cell of theirs is scored.
  std::vector<std::uint32_t> prefilled{};

  Options given{};
  TunedOptions free{};
  std::uint64_t seed = 1;  ///< Picks the cells to hide.
  bool wants_overview = false;
  /// Called often. It may throw to give up.
  std::function<void()> tick = [] {};

  /// Every rank has each sample whole, so they are kept small.
  static constexpr std::uint64_t kMostSampleBytes = 16 * kMiB;
  [[nodiscard]] std::size_t rows_that_fit(std::size_t wanted) const {
    return std::min(wanted, fit_count(kMostSampleBytes, roles.size() * sizeof(double)));
  }
};

}  // namespace kinfill::tune
