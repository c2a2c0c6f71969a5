#pragma once

#include <cstddef>
#include <optional>

#include "impute/block.hpp"
#include "search/index.hpp"

namespace kinfill {

/// Imputes in one process, from a training table in memory that must outlive it.
class Engine {
 public:
  /// Choices that affect speed and memory, but never the answer.
  struct Tactics {
    const Kernels* kernels = &usable_kernels().front();
    std::optional<FilterKind> filter;
    std::size_t wave_bytes = 64 * kMiB;
  };

  struct Result {
    Tally tally;
    Work work;
  };

  Engine(TableView train, const Options& options, Roles roles, const Tactics& tactics);

  [[nodiscard]] const Method& method() const { return method_; }

  /// Fills the gaps of a table of the same width, which must not be the training table's memory.
  Result fill(TableSpan table, const Poll& poll = {}, const Audit& audit = {}) const;

 private:
  std::size_t k_;
  Tactics tactics_;
  Method method_;
  std::optional<Index> index_;  ///< A baseline has none.
};

}  // namespace kinfill
