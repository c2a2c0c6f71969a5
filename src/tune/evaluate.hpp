#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "tune/learned_findings.hpp"
#include "tune/overview.hpp"
#include "tune/score.hpp"

namespace kinfill::tune {

/// With fewer hidden cells, the settings stay as they were given.
inline constexpr std::size_t kFewestToChoose = 40;
/// The most rows that one search of the tuning has as queries.
inline constexpr std::uint64_t kMostTrials = 16'000;

/// Every error here is from the held-out cells.
struct Evaluation {
  Score chosen;
  /// The best settings without a regression, if one was free to be chosen, and was.
  std::optional<Score> donors_alone;
  Score defaults;
  std::vector<Score> baselines;  ///< The mean comes first.
  /// For a report, the other classic methods. The learned method hides other cells than theirs.
  std::vector<Score> classics;
  /// Every k under both weights, at the chosen scale and least shared fraction. If a regression
  /// was chosen, these are without it, and every k with it follows, under the chosen weights.
  std::vector<Score> curve;
  std::uint64_t hidden_cells = 0;
  std::vector<std::uint64_t> held_out;  ///< How many of them, by column.
  std::vector<std::uint64_t> gaps;      ///< The input's real ones, by column.
  std::size_t searches = 0;
  bool was_tuned = false;           ///< Some setting was free to be chosen.
  bool has_separate_input = false;  ///< The hidden cells are not from the table to be filled.
  bool is_withheld = false;         ///< The real gaps are low values, so no error is to be shown.
  double error_of_interpolation = kGap;  ///< A baseline for a series.
  std::optional<TableOverview> overview;
  /// By column, for the learned method. It has no `defaults` or `curve`, and only the first
  /// baseline.
  std::vector<ColumnFindings> learned;

  [[nodiscard]] std::uint64_t held_out_cells() const {
    return std::reduce(held_out.begin(), held_out.end());
  }
};

/// The memory that `evaluate` and a report take on each rank, beyond that of a search, for tables
/// of up to `rows` rows.
[[nodiscard]] std::uint64_t bytes_for(RowNumber rows, std::size_t columns);

/// Collective on the ranks of `index`, which must not have been built yet. Hides cells, and tries
/// settings on them. The result is the same on any number of ranks.
[[nodiscard]] Evaluation evaluate(DonorIndex& index, const Task& task);

/// The same for the learned method, which hides cells itself, when `fit` fits it to `index`.
[[nodiscard]] Evaluation evaluate_learned(DonorIndex& index, const Task& task,
                                          const std::function<const FittedImputer&()>& fit);

}  // namespace kinfill::tune
