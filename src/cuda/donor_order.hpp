#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/range.hpp"
#include "core/table.hpp"
#include "method/metric.hpp"

namespace kinfill::cuda {

/// A shard's possible donors, in the order in which the GPU searches them: by group, then those
/// that observe a rare column, and otherwise shuffled.
///
/// Limits are learned from the donors so far, so those must be a fair sample of the rest, even of a
/// sorted table. The order affects speed alone. A donor's *place* is its index in `rows`.
class DonorOrder {
 public:
  DonorOrder(TableView shard, TableView sample, const Metric& metric, std::size_t k);

  [[nodiscard]] std::span<const LocalRow> rows() const { return rows_; }
  /// The places of a group's donors.
  [[nodiscard]] Range places_of(std::uint32_t group) const {
    return group + std::size_t{1} < group_starts_.size()
               ? Range{group_starts_[group], group_starts_[group + 1]}
               : Range{};
  }
  /// By [group][column]: the place from which none of the group's donors observes the column.
  [[nodiscard]] std::span<const LocalRow> column_ends() const { return column_ends_; }

 private:
  std::vector<LocalRow> rows_;
  std::vector<LocalRow> group_starts_;
  std::vector<LocalRow> column_ends_;
};

}  // namespace kinfill::cuda
