#pragma once

#include <optional>
#include <span>
#include <vector>

#include "impute/block.hpp"
#include "job/load.hpp"
#include "mpi/exchange.hpp"
#include "mpi/model.hpp"
#include "tune/score.hpp"

namespace kinfill::tune {

/// The training table, dealt out once and indexed again for each setting that is tried. Everything
/// here is collective.
class Workbench {
 public:
  Workbench(const mpi::Communicator& comm, const job::Setup& setup, job::LoadedTables& loaded)
      : comm_(comm), setup_(setup), loaded_(loaded) {}

  /// Fills this rank's hidden cells by a baseline that has not seen them. All baselines must come
  /// before any search, and the mean must be among them.
  [[nodiscard]] std::vector<double> fill_hidden_plainly(const Scorer& scorer,
                                                        const Options& options);

  /// What regressions that have not seen their rows predict for this rank's hidden cells.
  [[nodiscard]] std::vector<double> predict_hidden(const Scorer& scorer) const;

  /// What this rank's hidden cells are lent under each of `variants`, from one search: a row for
  /// each. They differ only in k and the weights.
  [[nodiscard]] Table lend_to_hidden(const Scorer& scorer, std::span<const Options> variants);

  /// Fills rows that every rank has, as a run would, and leaves the result on every rank.
  [[nodiscard]] Table fill(TableView rows, const Options& options);

 private:
  [[nodiscard]] ShardView train() const;
  [[nodiscard]] Method fit(const Options& options) const;
  /// Into how many parts the trials go, so that with one part taken out, the table is much the
  /// same.
  [[nodiscard]] std::uint64_t fold_count(const Trials& trials, std::uint64_t most) const;
  /// Calls `work(wave, find_donors)`, with lists of `k` donors, while serving the other ranks.
  void search(const Metric& metric, std::size_t k,
              const std::function<void(Queries&, const FindDonors&)>& work);

  const mpi::Communicator& comm_;
  const job::Setup& setup_;
  job::LoadedTables& loaded_;  ///< Its slice goes to the model, when that is first needed.
  std::optional<mpi::Model> model_;
  std::vector<double> means_;  ///< What each hidden cell gets if it has no donor.
};

}  // namespace kinfill::tune
