#pragma once

#include <span>
#include <string_view>

#include "search/batch.hpp"
#include "search/tree/outline.hpp"

namespace kinfill {

/// A batch, and the leaf that it is compared with.
struct Scan {
  Batch& batch;
  const Leaf& leaf;
  const ShardView& shard;
  const ShardCodes& codes;
};

/// Such a scan for donors, on a batch's way through the tree.
struct Visit : Scan {
  Scope& scope;
  const Outline::Node& node;

  [[nodiscard]] double limit(std::size_t slot) const {
    return std::min(scope.limit[slot], batch.whole.limit[slot]);
  }
};

class Pools;
enum class Ways : std::uint8_t { one, both };

/// The inner loops of the search, compiled for one instruction set. Each call serves a whole batch.
struct Kernels {
  std::string_view isa;

  /// Fills in `scope` for the `active` queries, and drops those that need nothing from it.
  void (*enter)(const Batch& batch, Scope& scope, Slots& active);

  /// Drops the queries that no row in `box`, numbered `first_row` or above, can serve.
  void (*prune)(const Batch& batch, const Scope& scope, std::span<const Side> box,
                RowNumber first_row, Slots& active);

  /// Offer the `active` queries every row of the leaf that their filter cannot rule out.
  void (*scan_intervals)(const Visit& visit, const Slots& active);
  void (*scan_products)(const Visit& visit, const Slots& active);
  void (*scan_unfiltered)(const Visit& visit, const Slots& active);

  /// Serves the demanding queries for which few of the leaf's rows share enough columns, and drops
  /// them from `active`.
  void (*scan_eligible)(const Visit& visit, Slots& active);

  /// Offers the leaf's rows to the pools of the `active` queries, which `owners` gives by slot. To
  /// go both ways, those must be the queries' rows in the shard, and are offered to the leaf's in
  /// turn.
  void (*join)(const Scan& scan, const Slots& active, Pools& pools,
               std::span<const LocalRow> owners, Ways ways);
};

/// The kernels that this CPU can run, the fastest first. The last is "portable".
[[nodiscard]] std::span<const Kernels> usable_kernels();

/// Throws InputError, which lists the choices, if this CPU cannot run `isa`.
[[nodiscard]] const Kernels& find_kernels(std::string_view isa);

}  // namespace kinfill
