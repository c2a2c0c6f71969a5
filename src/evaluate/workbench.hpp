#pragma once

#include <optional>
#include <span>
#include <vector>

#include "evaluate/score.hpp"
#include "impute/block.hpp"
#include "pipeline/load.hpp"
#include "shards/exchange.hpp"
#include "shards/model.hpp"

namespace kinfill::evaluate {

/// The training table, dealt out once and indexed again for each setting that is tried. Everything
/// here is collective.
class Workbench {
 public:
  Workbench(const comm::Communicator& comm, const pipeline::Setup& setup, pipeline::Loaded& loaded)
      : comm_(comm), setup_(setup), loaded_(loaded) {}

  /// Fills this rank's hidden cells by a baseline that has not seen them. All baselines must come
  /// before any search, and the mean must be among them.
  [[nodiscard]] std::vector<double> fill_hidden_plainly(const Judge& judge, const Options& options);

  /// What regressions that have not seen their rows predict for this rank's hidden cells.
  [[nodiscard]] std::vector<double> predict_hidden(const Judge& judge) const;

  /// What this rank's hidden cells are lent under each of `variants`, from one search: a row for
  /// each. They differ only in k and the weights.
  [[nodiscard]] Table lend_to_hidden(const Judge& judge, std::span<const Options> variants);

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

  const comm::Communicator& comm_;
  const pipeline::Setup& setup_;
  pipeline::Loaded& loaded_;  ///< Its slice goes to the model, when that is first needed.
  std::optional<shards::Model> model_;
  std::vector<double> means_;  ///< What each hidden cell gets if it has no donor.
};

}  // namespace kinfill::evaluate
