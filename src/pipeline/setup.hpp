#pragma once

#include <vector>

#include "pipeline/budget.hpp"
#include "schema/tables.hpp"
#include "search/kernels.hpp"

namespace kinfill::pipeline {

/// A job's tables, open, and the resources that it gets. No rows are in memory yet.
struct Setup {
  /// Collective on `comm`. Throws if the job is ill-formed or cannot fit.
  Setup(const comm::Communicator& comm, const Job& job, Observer& observer);

  /// Tells the observer the shape, and the columns in use.
  void announce(Observer& observer) const;

  std::vector<comm::Rank> mates;
  const Kernels* kernels;
  schema::Tables tables;
  Shape shape;
  Budget budget;
};

}  // namespace kinfill::pipeline
