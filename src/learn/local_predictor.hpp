#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "learn/gap_clusters.hpp"
#include "learn/model.hpp"
#include "learn/record.hpp"
#include "method/donor.hpp"

namespace kinfill::learn {

/// What the search found for one of a row's pools: training rows, nearest first, and their records.
struct Candidates {
  std::size_t pool = 0;
  std::span<const Donor> donors;
  std::span<const double* const> records;
};

/// A training row with hidden cells must not learn them from itself, nor from rows that a real gap
/// would lack.
struct Exclusion {
  RowNumber row = 0;
  bool with_copies = false;
  /// A trial passes over the rows of its run, and then its nearest, up to as many as a cluster has.
  Range run{};
  const GapClusters* clusters = nullptr;
};

/// Predicts a row's gaps from its donors. One thread at a time may use it.
class LocalPredictor {
 public:
  LocalPredictor(const Model& model, const Kernels& kernels) : model_(model), kernels_(kernels) {}

  /// Calls `visit(some)` for those of `columns` that have donors, each time with a process fitted
  /// for `some`: one column or, in a wide table, all. Only meanwhile may the functions below be
  /// called, for those columns.
  template <class Visit>
  void for_fits(std::span<const double> row, std::span<const std::uint32_t> columns,
                std::span<const Candidates> pools, std::optional<Exclusion> exclusion,
                const Visit& visit) {
    for (const Candidates& candidates : pools) {
      take(row, candidates, exclusion);
      const std::size_t at_once = model_.encoding.is_wide() ? columns.size() : 1;
      for (std::size_t i = 0; i < columns.size(); i += at_once) {
        const auto some = columns.subspan(i, at_once);
        if (model_.pools.pool_of[some[0]] == candidates.pool && fit(some, exclusion)) visit(some);
      }
    }
  }

  /// For a real gap of a training row: how many of its nearest rows have that gap too.
  [[nodiscard]] std::size_t cluster_size(std::span<const double> row, std::uint32_t column,
                                         const Candidates& candidates, Exclusion exclusion);

  [[nodiscard]] std::size_t donor_count() const { return fit_.count; }
  /// Sets the donors' two sources.
  void predict(std::size_t column, Prediction& prediction) const;
  /// Those that observe the column, nearest first. A key is a weighted mean square of differences
  /// in score, and a number is right to about 10 digits of the column's range.
  [[nodiscard]] std::vector<Donor> donors_of(std::size_t column) const;
  /// All of them, each with a chance of 1 if it observes the column. In a narrow table, a column
  /// with heaps has a few more.
  [[nodiscard]] std::vector<Forecast::Option> options_of(std::size_t column) const;
  /// Tells `trainer` how the metric would change the error, given the row before `columns` were
  /// hidden. This uses the fit up.
  void train(std::span<const std::uint32_t> columns, std::span<const double> truth,
             MetricTrainer& trainer);

 private:
  void take(std::span<const double> row, const Candidates& candidates,
            std::optional<Exclusion> exclusion);
  void find_twins(std::span<const double> row);
  /// In a table so small that every row would lend, there is too little to learn how far guessed
  /// cells can be trusted. So the rows that share under half of the query's columns are passed
  /// over, if they are the fewer.
  void drop_sparse_donors();
  bool fit(std::span<const std::uint32_t> columns, std::optional<Exclusion> exclusion);
  [[nodiscard]] double cell_of(std::size_t donor, std::size_t column) const {
    return records_[fit_.chosen[donor]][column];
  }
  [[nodiscard]] bool lends(std::size_t donor, std::size_t column) const {
    return record::doubt_in(cell_of(donor, column), model_.encoding[column].role) == 0;
  }
  void describe_donors(std::size_t column, Prediction& prediction) const;
  [[nodiscard]] double weight_of(std::size_t donor) const {
    return lane(fit_.weights.data(), donor);
  }

  const Model& model_;
  Kernels kernels_;
  std::vector<const double*> records_;  ///< By place in the pool.
  std::vector<RowNumber> numbers_;
  std::vector<const double*> twins_;
  std::size_t in_run_ = 0;  ///< How many others of the pool were in a trial's run.
  bool passes_over_twins_ = false;
  std::vector<double> own_;  ///< The row's cells as a record would have them, by feature.
  Pool pool_;
  LocalFit fit_;
  std::vector<std::uint8_t> eligible_;
  std::vector<float> gradient_;
};

}  // namespace kinfill::learn
