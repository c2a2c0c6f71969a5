#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "core/collectives.hpp"
#include "core/shard.hpp"
#include "method/metric.hpp"
#include "method/queries.hpp"
#include "search/shard_index.hpp"

namespace kinfill {

/// Called often, on the calling thread, with about how many rows all ranks have done. It may throw
/// to give up.
using OnProgress = std::function<void(RowNumber)>;

/// What one rank's part in a search took.
struct SearchStats {
  Work work;
  std::uint64_t bytes_sent = 0;
  std::uint64_t visits = 0;  ///< Queries that its shard was searched for, if there are other ranks.
  std::size_t shards = 1;
};

/// One rank's way to ask for donors, for as long as a search lasts. None of it is collective.
class DonorSearch {
 public:
  virtual ~DonorSearch() = default;

  /// An empty set of queries, with as much room as the memory allows or `most_gaps` could need.
  [[nodiscard]] virtual Queries make_wave(std::uint64_t most_gaps) const = 0;
  /// Completes the donor list of every gap in `wave`, from the whole training table. Meanwhile,
  /// this rank's count of rows done goes through `rows`.
  virtual void find_donors(Queries& wave, Range rows) = 0;
  /// Points `rows` at the training rows that have these addresses, until the next call. It passes
  /// over any that is NaN.
  virtual void fetch_rows(std::span<const Address> addresses, std::span<const double*> rows) = 0;
  /// Sets that count between waves, which also lets the rank attend to the others.
  virtual void report(RowNumber rows_done) = 0;
  /// Sends other ranks the rows that they are waiting to fetch. It is brief, and the calling thread
  /// may do it in the middle of a parallel loop.
  virtual void share_rows() {}
};

/// Says that a search's queries will be the training table's own rows, which an index may then
/// search for all at once, before any is asked for.
struct OwnRows {
  RowNumber count = 0;  ///< About how many, over all ranks; zero if the queries will be others.
  double most_seconds = kInfinity;

  /// Does that where it pays, as ShardIndex::for_own_rows. It counts as most of the progress.
  [[nodiscard]] ShardIndex::Prepared prepare(const ShardIndex& index, std::size_t bytes,
                                             const Collectives& holders,
                                             const OnProgress& on_progress) const {
    if (count == 0) return {};
    return index.for_own_rows({bytes, most_seconds}, holders, [&](double fraction) {
      on_progress(Range{0, count}.at(0.9 * fraction));
    });
  }
};

/// What a donor's `value` is.
enum class Lends : std::uint8_t { cells, addresses };

/// Given some rows of a training table, and room for what they become.
using Recode = std::function<void(TableView, TableSpan)>;

/// A training table in which donors can be found, wherever its rows lie.
class DonorIndex {
 public:
  virtual ~DonorIndex() = default;

  /// The ranks that hold the rows. `build` and `search` are collective on them.
  [[nodiscard]] virtual const Collectives& comm() const = 0;
  /// This rank's rows, which no other rank counts as its own. Until the first `build`, the ranks'
  /// rows follow each other in order.
  [[nodiscard]] virtual ShardView shard() const = 0;
  /// The instruction set that this rank is to use.
  [[nodiscard]] virtual std::string_view isa() const = 0;

  /// Collective. Replaces the rows by others of this many columns, before the first `build`.
  virtual void recode(std::size_t columns, const Recode& recode) = 0;
  /// Readies it to find up to `k` donors by `metric`. It may be called again, with others.
  virtual void build(const Metric& metric, std::size_t k, Lends lends) = 0;
  /// Calls `work`, which may ask for donors any number of times, and returns when all ranks have
  /// done so. If any throws, all do.
  virtual SearchStats search(const OnProgress& on_progress, const OwnRows& own_rows,
                             const std::function<void(DonorSearch&)>& work) const = 0;
};

}  // namespace kinfill
