#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "search/kernels/kernels.hpp"
#include "search/shard_index.hpp"

namespace kinfill {

enum class FilterKind : std::uint8_t { none, interval, product, product_then_fine };

/// Searches a shard on the CPU, where a tree rules out most rows and a filter most of the rest.
class TreeIndex final : public ShardIndex {
 public:
  /// Codes are padded to a block of rows, so for fewer they would take more memory than the cells.
  static constexpr std::size_t kLeastRowsForFilter = kBlockRows / 2;
  static constexpr std::size_t kLeastColumnsForProducts = 20;
  static constexpr std::size_t kLeastColumnsForFineCodes = 200;

  /// What it takes for each row, at most, besides the row's cells.
  [[nodiscard]] static double bytes_per_row(std::size_t columns);

  /// Builds in parallel, for lists of at most `k` donors. Unless told which filter to use, it takes
  /// the one that is faster on these rows. `order` must outlive it.
  TreeIndex(ShardView shard, const ColumnOrder& order, std::size_t k, const Kernels& kernels,
            std::optional<FilterKind> filter);
  /// An index of one in every `sampling` of the rows of another.
  TreeIndex(const TreeIndex& whole, std::size_t sampling);

  [[nodiscard]] Outline outline(std::size_t bytes) const override {
    return outline_top(outline_, tree_, bytes);
  }
  [[nodiscard]] Plan plan(const Queries& queries, std::span<const QueryId> ids) const override {
    return plan_queries(tree_, queries, ids);
  }
  Work search(Queries& queries, const Plan& plan, Range part, const Poll& poll) const override;
  [[nodiscard]] Prepared for_own_rows(Allowance allowance, const Collectives& holders,
                                      const Poll& poll) const override;

 private:
  class Walk;

  TreeIndex(ShardView shard, std::vector<LocalRow> rows, const ColumnOrder& order, std::size_t k,
            const Kernels& kernels, std::optional<FilterKind> filter);

  [[nodiscard]] FilterKind choose_filter();

  ShardView shard_;
  const Kernels& kernels_;
  const ColumnOrder& order_;
  Tree tree_;
  Leaves leaves_;
  Outline outline_;
  std::size_t k_;
  ShardCodes codes_;
  double share_examined_ = 1;  ///< Of all rows, by a usual query, if that has been measured.
};

}  // namespace kinfill
