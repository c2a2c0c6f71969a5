#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "method/queries.hpp"
#include "search/filters/stage_tuner.hpp"
#include "search/kernels/kernels.hpp"
#include "search/tree/plan.hpp"

namespace kinfill {

/// How much a search did.
struct Work {
  std::uint64_t examined = 0;  ///< Query-donor pairs given to the filter.
  std::uint64_t refined = 0;   ///< Those that got an exact key.

  Work& operator+=(const Work& other) {
    examined += other.examined;
    refined += other.refined;
    return *this;
  }
};

/// Called now and then, on the calling thread, with the fraction of a search that is done. It may
/// throw to abandon the search.
using Poll = std::function<void(double)>;

enum class FilterKind : std::uint8_t { none, interval, product, product_then_fine };

/// Finds the best donors in one shard. Searches may run at the same time.
class Index {
 public:
  /// Codes are padded to a block of rows, so for fewer they would take more memory than the cells.
  static constexpr std::size_t kLeastRowsForFilter = kBlockRows / 2;
  static constexpr std::size_t kLeastColumnsForProducts = 20;
  static constexpr std::size_t kLeastColumnsForFineCodes = 200;

  /// Builds in parallel, for lists of at most `k` donors. The shard must outlive the index.
  /// Unless told which filter to use, it takes the one that is faster on these rows.
  Index(ShardView shard, ColumnOrder order, std::size_t k, std::optional<FilterKind> filter = {});

  [[nodiscard]] const ColumnOrder& order() const { return order_; }
  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] const Outline& outline() const { return outline_; }

  /// Offers each query in `part` of a plan for `tree()` every row that might make its lists.
  Work search(Queries& queries, const Plan& plan, Range part, const Kernels& kernels,
              const Poll& poll = {}) const;

 private:
  class Walk;

  [[nodiscard]] FilterKind choose_filter(std::size_t k) const;

  ShardView shard_;
  ColumnOrder order_;
  Tree tree_;
  Leaves leaves_;
  Outline outline_;
  std::optional<interval::Donors> intervals_;
  std::optional<product::Donors> products_;
  std::optional<fine::Donors> fine_;
  std::unique_ptr<StageTuner> tuner_ = std::make_unique<StageTuner>();
};

}  // namespace kinfill
