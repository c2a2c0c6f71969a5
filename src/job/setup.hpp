#pragma once

#include <vector>

#include "core/stopwatch.hpp"
#include "impute/backend.hpp"
#include "job/budget.hpp"
#include "mpi/communicator.hpp"
#include "schema/review.hpp"
#include "schema/tables.hpp"

namespace kinfill::job {

/// A job's tables, open, and the resources that it gets. No rows are in memory yet.
struct Setup {
  /// Collective on `comm`. Throws if the job is ill-formed or cannot fit.
  Setup(const mpi::Communicator& comm, const Job& job, Observer& observer);

  /// Tells the observer the shape, and the columns in use.
  void announce(Observer& observer) const;

  /// It has the mixed columns of both tables.
  [[nodiscard]] schema::Review begin_review(const Job& job) const;

  /// Collective on `comm`. The budget, if each rank is to hold this much more.
  [[nodiscard]] Budget plan(const Collectives& comm, std::uint64_t more_bytes) const;

  Stopwatch started;
  std::vector<Rank> mates;
  Backend backend;
  schema::Tables tables;
  std::optional<schema::GapRules> gap_rules;  ///< For the input.
  std::vector<io::Hint> structural_gaps;      ///< Sought only for a report.
  Shape shape;
  Budget budget;
  double seconds = 0;  ///< What all this took.

 private:
  host::MemoryLimit limit_;
  std::size_t indexed_columns_ = 0;
  std::uint64_t fitting_bytes_ = 0;
  std::uint64_t block_halves_ =
      2;  ///< The memory that filling a block takes, in halves of its own.
};

}  // namespace kinfill::job
