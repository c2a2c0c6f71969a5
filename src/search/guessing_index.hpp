#pragma once

#include <cstddef>
#include <optional>

#include "search/tree_index.hpp"

namespace kinfill {

/// Searches for long lists, with limits that are guessed first and verified afterwards.
///
/// A limit that starts at infinity lets several times k rows in before it is final, and each needs
/// an exact key. So a short list is first found in a sample of the shard, and its last entry is
/// taken as the limit. If k donors beat that, they are the k best. If not, the query is searched
/// again.
class GuessingIndex final : public ShardIndex {
 public:
  /// The sample has one row in this many.
  static constexpr std::size_t kSampling = 16;
  static constexpr std::size_t kLeastNeighbors = 32;

  /// Whether guesses save more than they cost.
  [[nodiscard]] static bool pays(std::size_t rows, std::size_t k) {
    return k >= kLeastNeighbors && rows >= 8 * k;
  }

  /// As for a TreeIndex.
  GuessingIndex(ShardView shard, const ColumnOrder& order, std::size_t k, const Kernels& kernels,
                std::optional<FilterKind> filter)
      : whole_(shard, order, k, kernels, filter), sample_(whole_, kSampling) {}

  [[nodiscard]] Outline outline(std::size_t bytes) const override { return whole_.outline(bytes); }
  [[nodiscard]] Plan plan(const Queries& queries, std::span<const QueryId> ids) const override {
    return whole_.plan(queries, ids);
  }
  Work search(Queries& queries, const Plan& plan, Range part, const Poll& poll) const override;

 private:
  Work guess_limits(Queries& queries, std::span<const QueryId> ids, const Poll& poll) const;

  TreeIndex whole_;
  TreeIndex sample_;
};

}  // namespace kinfill
