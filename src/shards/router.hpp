#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "search/index.hpp"
#include "shards/cuts.hpp"

namespace kinfill::shards {

/// For each rank, a set of positions in a plan: the queries that its shard must be searched for.
using Errands = std::vector<std::vector<bits::Word>>;

/// Says which ranks a query must visit, from the top of every shard's outline.
class Router {
 public:
  /// Collective on `comm`.
  Router(const comm::Communicator& comm, const Cuts& cuts, const Index& index,
         const Kernels& kernels);

  /// Orders a wave so that similar queries come together.
  [[nodiscard]] Plan plan(const Queries& wave) const { return plan_queries(cuts_.tree(), wave); }

  /// Sends each query to its home: the shard likeliest to hold its donors.
  [[nodiscard]] Errands first_errands(const Plan& plan) const;

  /// Sends each query to every other shard whose rows cannot be proved to lose against its limits.
  [[nodiscard]] Errands second_errands(Queries& wave, const Plan& plan) const;

 private:
  [[nodiscard]] Errands no_errands(const Plan& plan) const {
    return {outlines_.size(), std::vector<bits::Word>(bits::words_for(plan.ids.size()))};
  }
  [[nodiscard]] comm::Rank home(const Plan& plan, std::size_t position) const {
    return cuts_.holder_of(plan.homes[position], plan.ids[position]);
  }

  const Cuts& cuts_;
  const ColumnOrder& order_;
  const Kernels& kernels_;
  std::vector<Outline> outlines_;
};

}  // namespace kinfill::shards
