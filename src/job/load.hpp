#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "draw/ensemble.hpp"
#include "job/setup.hpp"
#include "model/gap_signs.hpp"
#include "model/stages.hpp"
#include "mpi/distributed_index.hpp"
#include "stats/profile.hpp"

namespace kinfill::job {

/// What one pass over a job's tables gives.
struct LoadedTables {
  /// Collective on `comm`. Checks every cell of both tables, stops if any would be misread, and
  /// passes on any hints. The index is laid out for `most_queries` at a time.
  LoadedTables(const mpi::Communicator& comm, const Setup& setup, const Job& job,
               Observer& observer, RowNumber most_queries);

  /// Collective. Tries settings for the job, which must come before any other use of the index. For
  /// the learned method, it calls `fit` to do so.
  [[nodiscard]] tune::Evaluation evaluate(const Setup& setup, const Job& job, Observer& observer);

  /// Collective. Sets `imputer`, unless that has been done.
  const FittedImputer& fit(const Setup& setup, const Job& job, const Options& options,
                           Observer& observer);

  /// For each feature, how many of the input's gaps are to be filled. It needs `profile`.
  [[nodiscard]] std::vector<std::uint64_t> gaps_to_fill() const;

  /// After `fit`, for the learned method. It also passes on any hint that needs the model.
  [[nodiscard]] learn::ExpectedError expected_error(const std::vector<std::uint64_t>& gaps,
                                                    Observer& observer) const;

  model::Stages stages;
  std::optional<model::Stages::Input> staged_input;
  Budget budget;  ///< With room for that.
  std::optional<schema::Evidence> evidence;
  schema::LeftGaps left;                       ///< In the input's features.
  std::optional<mpi::DistributedIndex> index;  ///< The training table. Reset it to free the memory.
  std::optional<FittedImputer> imputer;        ///< Over `index`, so reset this first.
  std::optional<draw::Ensemble> ensemble;      ///< `fit` makes it, if the job has draws.
  Profile profile;  ///< Of the input. It is large for a wide table, so `evaluate` empties it.
  std::uint64_t cells_out_of_range = 0;  ///< Of the input.
  /// The fingerprints of the training table, and of the input if that is another.
  std::array<std::uint64_t, 2> contents{};

 private:
  bool has_low_gaps_ = false;
  std::optional<model::SeriesSigns> series_signs_;
};

}  // namespace kinfill::job
