#include "mpi/router.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "search/batches.hpp"
#include "search/sweep.hpp"

namespace kinfill::mpi {
namespace {

constexpr std::size_t kBytesForAllOutlines = 8 * kMiB;
/// A finer outline spares few more messages, and repeats work that the shard will do anyway.
constexpr std::size_t kMostBytesForOne = 8 * 1024;

/// A shard's holders take turns at this many neighbouring queries.
constexpr std::size_t kQueriesPerTurn = 128;

/// Notes, for each shard, the queries that reach any leaf of its outline.
struct Reached {
  const JoinedOutline& outlines;
  std::vector<std::pair<std::size_t, Slots>> shards{};

  [[nodiscard]] static Branch first_branch(NodeId /*id*/, const Slots& /*active*/) { return kLow; }
  void leaf(NodeId id, Scope& /*scope*/, const Slots& active) {
    const std::size_t shard = outlines.part_of(id);
    if (shards.empty() || shards.back().first != shard) shards.emplace_back(shard, Slots());
    for (std::size_t w = 0; w < active.size(); ++w) shards.back().second[w] |= active[w];
  }
};

/// Collective on `comm`. The top of each shard's outline, which its first holder gives.
std::vector<Outline> share_outlines(const Communicator& comm, const Layout& layout,
                                    const ShardIndex& index) {
  const Outline own =
      index.outline(std::min(kMostBytesForOne, kBytesForAllOutlines / layout.shards()));
  MessageWriter writer;
  if (layout.holders(layout.shard_of(comm.rank())).begin == comm.rank()) {
    writer.put_array(own.nodes);
    writer.put_array(own.sides);
    writer.put_array(own.observed);
  }
  std::vector<Outline> outlines;
  for (const Bytes& bytes : comm.all_gather(writer.finish())) {
    if (bytes.empty()) continue;
    MessageReader reader(bytes);
    outlines.push_back({own.words, reader.get_vector<Outline::Node>(), reader.get_vector<Side>(),
                        reader.get_vector<bits::Word>()});
  }
  return outlines;
}

}  // namespace

Router::Router(const Communicator& comm, const Cuts& cuts, const ColumnOrder& order,
               const ShardIndex& index, const Kernels& kernels)
    : rank_(comm.rank()),
      ranks_(comm.size()),
      cuts_(cuts),
      order_(order),
      kernels_(kernels),
      outlines_(share_outlines(comm, cuts.layout(), index)) {}

void Router::add(Routes& routes, std::size_t shard, const Plan& plan, std::size_t position) const {
  auto& route = routes[layout().holder_for(shard, rank_, position / kQueriesPerTurn)];
  route.resize(bits::words_for(plan.ids.size()));
  bits::add(route.data(), position);
}

Routes Router::home_routes(const Plan& plan) const {
  Routes routes(ranks_);
  for (std::size_t i = 0; i < plan.ids.size(); ++i) add(routes, home(plan, i), plan, i);
  return routes;
}

Routes Router::other_routes(Queries& wave, const Plan& plan) const {
  Routes routes(ranks_);
  if (layout().shards() == 1) return routes;
  std::mutex adding;
  parallel_batches(order_, plan.ids.size(), [&](Batch& batch, Range piece) {
    batch.load(wave, plan.ids_in(piece));
    Reached reached{outlines_};
    Sweep sweep(outlines_.whole, kernels_, batch, reached);
    sweep.from(0, sweep.begin(batch.all()));
    BySlot<std::size_t> homes;
    for (std::size_t slot = 0; slot < piece.size(); ++slot)
      homes[slot] = home(plan, piece.begin + slot);

    const std::scoped_lock lock(adding);
    for (const auto& [shard, slots] : reached.shards) {
      for (const std::size_t slot : bits::Members(slots)) {
        if (homes[slot] != shard) add(routes, shard, plan, piece.begin + slot);
      }
    }
  });
  return routes;
}

}  // namespace kinfill::mpi
