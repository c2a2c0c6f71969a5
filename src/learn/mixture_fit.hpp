#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "kinfill/rows.hpp"
#include "learn/mixture.hpp"

namespace kinfill::learn {

/// What one mixture is fitted to, and how.
struct MixtureTask {
  struct Settings {
    std::size_t parts = 1;       ///< Of eight components each.
    std::size_t batch_rows = 0;  ///< For each pass but the last two, which take `final_rows`.
    std::size_t final_rows = 0;
    CovariancePrior prior;
  };
  /// About how many passes over `batch_rows` a fit takes.
  static constexpr std::size_t kPasses = 20;

  Rows<const float> rows;
  std::vector<std::uint32_t> order;  ///< Of the rows, at random. The passes go round and round it.
  Settings settings;
  /// If it is given, the fit starts from this and takes fewer passes.
  const Mixture* start = nullptr;
};

/// Collective on `comm`. Fits each by expectation-maximisation, from components at its first rows.
/// Either all tasks have a start or none has.
///
/// Ranks and threads share each pass in strips of rows, whose sums are added in one order, so the
/// bits do not depend on them. `tick` is called often, on the calling thread.
[[nodiscard]] std::vector<Mixture> fit_mixtures(const Collectives& comm,
                                                std::span<const MixtureTask> tasks,
                                                const Kernels& kernels,
                                                const std::function<void()>& tick);

}  // namespace kinfill::learn
