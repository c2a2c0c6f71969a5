#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/select.hpp"
#include "method/queries.hpp"
#include "search/tree/outline.hpp"
#include "search/tree/plan.hpp"
#include "search/work.hpp"

namespace kinfill {

/// Called now and then, on the calling thread, with the fraction of a search that is done. It may
/// throw to abandon the search.
using Poll = std::function<void(double)>;

/// Finds the best donors in one shard, which must outlive it. Any number of threads may search.
class ShardIndex {
 public:
  virtual ~ShardIndex() = default;

  /// What other ranks may know of the shard, in about `bytes`.
  [[nodiscard]] virtual Outline outline(std::size_t bytes) const = 0;

  /// Puts some queries in the order in which they are best searched.
  [[nodiscard]] virtual Plan plan(const Queries& queries, std::span<const QueryId> ids) const = 0;

  /// Offers each query in `part` of such a plan every row that might make its lists.
  virtual Work search(Queries& queries, const Plan& plan, Range part, const Poll& poll) const = 0;

  struct Allowance {
    std::size_t bytes = 0;  ///< For the prepared index and a wave together.
    double seconds = kInfinity;
  };
  struct Prepared {
    std::unique_ptr<ShardIndex> index;
    std::size_t bytes = 0;  ///< What it takes besides this one.
    Work work;
    std::uint64_t bytes_sent = 0;
  };
  /// For a search whose queries will be the shard's own rows: an index with the same answers, which
  /// has done most of the work already. It is null where that would be no faster, or would take
  /// more than is allowed. This one must outlive it.
  ///
  /// It is collective on `holders`, which all have this shard, and share the work.
  [[nodiscard]] virtual Prepared for_own_rows(Allowance /*allowance*/,
                                              const Collectives& /*holders*/,
                                              const Poll& /*poll*/) const {
    return {};
  }

  Work search_some(Queries& queries, std::span<const QueryId> ids, const Poll& poll) const {
    const Plan whole = plan(queries, ids);
    return search(queries, whole, whole.all(), poll);
  }
  Work search_all(Queries& queries, const Poll& poll = {}) const {
    return search_some(queries, numbers_below(queries.size()), poll);
  }
};

/// The rows that could win a place in a list of k, in order.
///
/// A donor needs one cell to share and another to lend. Identical rows tie, and ties go to the
/// lowest row, so only the first k copies matter.
[[nodiscard]] std::vector<LocalRow> possible_donors(TableView table, std::size_t k);

}  // namespace kinfill
