#pragma once

#include <span>
#include <vector>

#include "mpi/communicator.hpp"
#include "mpi/cuts.hpp"
#include "search/kernels/kernels.hpp"
#include "search/shard_index.hpp"

namespace kinfill::mpi {

/// For each rank, a set of positions in a plan: the queries that it must search its shard for.
using Routes = std::vector<std::vector<bits::Word>>;

/// Says which ranks a query must visit, from the top of every shard's outline.
class Router {
 public:
  /// Collective on `comm`.
  Router(const Communicator& comm, const Cuts& cuts, const ColumnOrder& order,
         const ShardIndex& index, const Kernels& kernels);

  [[nodiscard]] const Layout& layout() const { return cuts_.layout(); }

  /// Orders a wave so that similar queries come together.
  [[nodiscard]] Plan plan(const Queries& wave) const {
    return plan_queries(cuts_.tree(), wave, numbers_below(wave.size()));
  }

  /// Sends each query to its home: the shard likeliest to hold its donors.
  [[nodiscard]] Routes home_routes(const Plan& plan) const;

  /// Sends each query to every other shard whose rows cannot be proved to lose against its limits.
  [[nodiscard]] Routes other_routes(Queries& wave, const Plan& plan) const;

 private:
  [[nodiscard]] std::size_t home(const Plan& plan, std::size_t position) const {
    return cuts_.shard_with(plan.homes[position], plan.ids[position]);
  }
  void add(Routes& routes, std::size_t shard, const Plan& plan, std::size_t position) const;

  Rank rank_;
  std::size_t ranks_;
  const Cuts& cuts_;
  const ColumnOrder& order_;
  const Kernels& kernels_;
  JoinedOutline outlines_;  ///< Its parts are the shards.
};

}  // namespace kinfill::mpi
