#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "method/method.hpp"
#include "search/index.hpp"

namespace kinfill {

/// Imputes in one process, from a training table in memory that must outlive it.
class Imputer {
 public:
  /// Choices that affect speed and memory, but never the answer.
  struct Tactics {
    const Kernels* kernels = &usable_kernels().front();
    std::optional<Filter> filter;
    std::size_t wave_bytes = 64 * kMiB;
  };

  struct Result {
    Tally tally;
    Work work;
  };

  Imputer(TableView train, const Options& options, Roles roles, const Tactics& tactics);

  /// Fills the gaps of a table of the same width, which must not be the training table's memory.
  Result fill(TableSpan table) const;

 private:
  std::size_t k_;
  Tactics tactics_;
  Method method_;
  Index index_;
};

}  // namespace kinfill
