#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/shard.hpp"
#include "draw/quantile_maps.hpp"
#include "draw/seen_values.hpp"
#include "learn/model.hpp"

namespace kinfill::draw {

/// What draws need besides the learned model. Every rank has the same one.
///
/// Each draw has a mixture of its own, fitted to a bootstrap resample of the training rows, so the
/// draws differ as the model might have. A draw does not depend on how many others there are.
struct Ensemble {
  static constexpr std::size_t kMostDraws = 1000;

  /// Collective on `comm`. The rows to fit one to, from a table that has not become records.
  [[nodiscard]] static Table sample_of(ShardView train, const Collectives& comm);
  /// What one takes, with its sample, at most.
  [[nodiscard]] static std::uint64_t bytes_for(RowNumber rows, std::size_t columns,
                                               std::size_t draws);

  /// Collective on `comm`. The model's column j lies at `places[j]` in the sample. `tick` is called
  /// often, and may throw to give up.
  Ensemble(const Collectives& comm, const learn::Model& model, TableView sample,
           std::span<const std::uint32_t> places, std::size_t draws, std::uint64_t seed,
           const learn::Kernels& kernels, const std::function<void()>& tick);

  std::vector<std::uint64_t> seeds;  ///< By draw, as are the next two unless they are empty.
  std::vector<learn::Mixture> mixtures;
  std::vector<QuantileMaps> maps;
  std::vector<SeenValues> values;  ///< By column.
};

}  // namespace kinfill::draw
