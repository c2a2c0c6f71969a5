#pragma once

#include "job/setup.hpp"

namespace kinfill::job {

/// What a job would take.
struct Forecast {
  Shape shape;
  Budget budget;
  double seconds = 0;  ///< A rough estimate, on the root alone.
  std::uint64_t sampled_rows = 0;
};

/// Collective on `comm`. Plans a job and times a sample of it, but writes nothing.
[[nodiscard]] Forecast forecast(const mpi::Communicator& comm, const Setup& setup, const Job& job);

}  // namespace kinfill::job
