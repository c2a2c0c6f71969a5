#pragma once

#include <span>
#include <vector>

#include "mpi/communicator.hpp"
#include "mpi/cuts.hpp"
#include "search/kernels/kernels.hpp"
#include "search/shard_index.hpp"

namespace kinfill::mpi {

/// For each rank, a set of positions in a plan: the queries that its shard must be searched for.
using Routes = std::vector<std::vector<bits::Word>>;

/// Says which ranks a query must visit, from the top of every shard's outline.
class Router {
 public:
  /// Collective on `comm`.
  Router(const Communicator& comm, const Cuts& cuts, const ColumnOrder& order,
         const ShardIndex& index, const Kernels& kernels);

  /// Orders a wave so that similar queries come together.
  [[nodiscard]] Plan plan(const Queries& wave) const {
    return plan_queries(cuts_.tree(), wave, numbers_below(wave.size()));
  }

  /// Sends each query to its home: the shard likeliest to hold its donors.
  [[nodiscard]] Routes home_routes(const Plan& plan) const;

  /// Sends each query to every other shard whose rows cannot be proved to lose against its limits.
  [[nodiscard]] Routes other_routes(Queries& wave, const Plan& plan) const;

 private:
  [[nodiscard]] Routes no_routes(const Plan& plan) const {
    return {outlines_.size(), std::vector<bits::Word>(bits::words_for(plan.ids.size()))};
  }
  [[nodiscard]] Rank home(const Plan& plan, std::size_t position) const {
    return cuts_.holder_of(plan.homes[position], plan.ids[position]);
  }

  const Cuts& cuts_;
  const ColumnOrder& order_;
  const Kernels& kernels_;
  std::vector<Outline> outlines_;
};

}  // namespace kinfill::mpi
