#include "mpi/router.hpp"

#include <algorithm>
#include <mutex>

#include "search/batches.hpp"
#include "search/sweep.hpp"

namespace kinfill::mpi {
namespace {

constexpr std::size_t kBytesForAllOutlines = 8 * kMiB;
/// A finer outline spares few more messages, and repeats work that the shard will do anyway.
constexpr std::size_t kMostBytesForOne = 8 * 1024;

/// Notes the queries that reach any leaf of an outline.
struct Reached {
  Slots slots{};

  [[nodiscard]] static Branch first_branch(NodeId /*id*/, const Slots& /*active*/) { return kLow; }
  void leaf(NodeId /*id*/, Scope& /*scope*/, const Slots& active) {
    for (std::size_t w = 0; w < slots.size(); ++w) slots[w] |= active[w];
  }
};

}  // namespace

Router::Router(const Communicator& comm, const Cuts& cuts, const ColumnOrder& order,
               const ShardIndex& index, const Kernels& kernels)
    : cuts_(cuts), order_(order), kernels_(kernels) {
  const Outline own = index.outline(std::min(kMostBytesForOne, kBytesForAllOutlines / comm.size()));
  MessageWriter writer;
  writer.put_array(own.nodes);
  writer.put_array(own.sides);
  writer.put_array(own.observed);
  for (const Bytes& bytes : comm.all_gather(writer.finish())) {
    MessageReader reader(bytes);
    outlines_.push_back({own.words, reader.get_vector<Outline::Node>(), reader.get_vector<Side>(),
                         reader.get_vector<bits::Word>()});
  }
}

Routes Router::home_routes(const Plan& plan) const {
  Routes routes = no_routes(plan);
  for (std::size_t i = 0; i < plan.ids.size(); ++i) bits::add(routes[home(plan, i)].data(), i);
  return routes;
}

Routes Router::other_routes(Queries& wave, const Plan& plan) const {
  Routes routes = no_routes(plan);
  std::mutex adding;  // Neighbouring batches may share a word.
  parallel_batches(order_, plan.ids.size(), [&](Batch& batch, Range piece) {
    batch.load(wave, plan.ids_in(piece));
    std::vector<Slots> residents(outlines_.size());
    for (std::size_t slot = 0; slot < piece.size(); ++slot) {
      bits::add(residents[home(plan, piece.begin + slot)].data(), slot);
    }
    const Slots all = batch.all();
    std::vector<Reached> reached(outlines_.size());
    for (Rank rank = 0; rank < outlines_.size(); ++rank) {
      Sweep sweep(outlines_[rank], kernels_, batch, reached[rank]);
      sweep.from(0, sweep.begin(bits::without(all, residents[rank])));
    }
    const std::scoped_lock lock(adding);
    for (Rank rank = 0; rank < outlines_.size(); ++rank) {
      for (const std::size_t slot : bits::Members(reached[rank].slots)) {
        bits::add(routes[rank].data(), piece.begin + slot);
      }
    }
  });
  return routes;
}

}  // namespace kinfill::mpi
