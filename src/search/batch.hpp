#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "method/queries.hpp"
#include "search/filters/product_queries.hpp"
#include "search/filters/shard_codes.hpp"
#include "search/scope.hpp"
#include "search/tree/column_order.hpp"
#include "search/work.hpp"

namespace kinfill {

/// Queries that go down a tree together, so that each node is read once for all of them.
/// One thread owns a batch and reuses it.
class Batch {
 public:
  static constexpr std::size_t kBytesPerColumn = interval::Query::kBytesPerColumn + 1;

  Batch(const ColumnOrder& order, std::size_t capacity);

  /// Takes on some queries, in all that is needed to test them against boxes.
  void load(Queries& queries, std::span<const QueryId> ids);
  /// The same for rows of a table, as queries with no gaps and no limits yet.
  void load(TableView table, std::span<const LocalRow> rows);
  /// Puts them in the form that is compared with these codes.
  void prepare(const ShardCodes& codes);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Slots all() const { return first_slots(size_); }
  [[nodiscard]] const ColumnOrder& order() const { return *order_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] Queries& queries() const { return *queries_; }
  [[nodiscard]] std::span<const double> row(std::size_t slot) const {
    return {rows_[slot], columns_};
  }
  [[nodiscard]] std::span<Gap> gaps(std::size_t slot) const { return gaps_[slot]; }
  /// A leading column's cells, in box units.
  [[nodiscard]] const BySlot<float>& leading(std::size_t place) const { return leading_[place]; }
  /// The table columns that the query observes.
  [[nodiscard]] std::span<const bits::Word> observed(std::size_t slot) const {
    return {&observed_[slot * words_], words_};
  }

  [[nodiscard]] std::uint32_t least_shared(std::size_t slot) const { return least_shared_[slot]; }
  /// How many of the query's columns a donor may lack.
  [[nodiscard]] std::size_t may_lack(std::size_t slot) const {
    return bits::count(observed(slot)) - least_shared_[slot];
  }
  /// Whether that is few enough to rule rows out by it before the filter or the refiner does.
  [[nodiscard]] bool lets_lack_few(std::size_t slot) const {
    return order_->metric().demands_shared() && may_lack(slot) <= Leaf::kMostLacking;
  }
  /// Of those, the queries that nearly all rows share too few columns with.
  [[nodiscard]] const Slots& demanding() const { return demanding_; }
  [[nodiscard]] std::uint32_t group(std::size_t slot) const { return groups_[slot]; }

  /// Drops the queries whose group is not from `first` to `last`.
  void keep_groups(std::uint32_t first, std::uint32_t last, Slots& active) const {
    if (first <= first_group_ && last_group_ <= last) return;
    Slots kept{};
    for (const std::size_t slot : bits::Members(active)) {
      bits::add(kept.data(), slot, groups_[slot] - first <= last - first);
    }
    active = kept;
  }

  /// Room for a scope nested `depth` deep in the whole.
  [[nodiscard]] Scope& inner_scope(std::size_t depth) {
    if (depth == inner_scopes_.size()) inner_scopes_.emplace_back(*order_);
    return inner_scopes_[depth];
  }

  /// The scope of a whole shard. It is kept current, whereas an inner one may lag.
  Scope whole;
  /// The filter's running sums for each query that is still in play against the current leaf.
  BySlot<std::array<Lane, kLeafRows>> sums{};
  /// The queries as the shard's filter wants them; the other stays empty.
  std::array<interval::Query, kMaxBatch> interval_queries;
  product::QueryCodes products;
  std::vector<category::Query> category_queries;
  std::vector<fine::Code> fine_codes;  ///< Query after query, if the shard has them.
  std::size_t stage_columns = 0;       ///< The length of the first stage.
  StageTuner::Outcome first_stages;
  Work work;

 private:
  void describe_rows();

  const ColumnOrder* order_;
  std::size_t columns_;
  std::size_t words_;
  Queries* queries_ = nullptr;
  std::size_t size_ = 0;
  std::array<const double*, kMaxBatch> rows_{};
  std::array<std::span<Gap>, kMaxBatch> gaps_{};
  std::array<std::uint32_t, kMaxBatch> least_shared_{};
  std::array<std::uint32_t, kMaxBatch> groups_{};
  Slots demanding_{};
  std::uint32_t first_group_ = 0;
  std::uint32_t last_group_ = 0;
  std::vector<BySlot<float>> leading_;
  std::vector<bits::Word> observed_;
  std::deque<Scope> inner_scopes_;
};

}  // namespace kinfill
