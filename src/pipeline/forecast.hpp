#pragma once

#include "comm/communicator.hpp"
#include "pipeline/budget.hpp"
#include "pipeline/job.hpp"

namespace kinfill::pipeline {

/// What a job would take.
struct Forecast {
  Shape shape;
  Budget budget;
  double seconds = 0;  ///< A rough estimate, on the root alone.
  std::uint64_t sampled_rows = 0;
};

/// Collective on `comm`. Plans a job and times a sample of it, but writes nothing.
[[nodiscard]] Forecast forecast(const comm::Communicator& comm, const Job& job, Observer& observer);

}  // namespace kinfill::pipeline
