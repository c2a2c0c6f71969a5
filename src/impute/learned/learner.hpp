#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "impute/donor_index.hpp"
#include "learn/blind_model.hpp"

namespace kinfill {

/// Collective on the ranks that learn.
using JudgeModel = std::function<void(const learn::BlindModel&)>;

/// The memory that learning takes on each rank, beyond that of a search.
[[nodiscard]] std::uint64_t learning_bytes(RowNumber rows, std::size_t columns);

// Both of these are collective on the ranks of `index`, which must not have been built. They turn
// its rows into the model's records, and build it. `tick` is called often, and may throw to give
// up.

/// Learns a model from the index's rows. It is the same on any ranks and threads. `judge` may be
/// empty.
[[nodiscard]] learn::Model learn_model(DonorIndex& index, const Roles& roles,
                                       const Options& options, std::uint64_t seed,
                                       const std::function<void()>& tick, const JudgeModel& judge);

/// For a model that was saved along with these rows.
void index_for(learn::Model& model, DonorIndex& index, const std::function<void()>& tick);

}  // namespace kinfill
