#include "search/batch.hpp"

#include <cmath>

namespace kinfill {
namespace {

/// Whether few rows lack at most `allowed` of some columns, if gaps fall by chance.
bool is_rarely_met(const ColumnOrder& order, std::span<const bits::Word> columns,
                   std::size_t allowed) {
  constexpr double kDeviations = 1.5;
  double mean = 0;
  double variance = 0;
  for (const std::size_t column : bits::Members(columns)) {
    const double observed = order.spread_of(column).observed;
    mean += 1 - observed;
    variance += observed * (1 - observed);
  }
  return static_cast<double>(allowed) + 0.5 < mean - kDeviations * std::sqrt(variance);
}

}  // namespace

Batch::Batch(const ColumnOrder& order, std::size_t capacity)
    : whole(order),
      order_(&order),
      columns_(order.size()),
      words_(bits::words_for(columns_)),
      leading_(order.leading().size()),
      observed_(capacity * words_) {}

void Batch::load(Queries& queries, std::span<const QueryId> ids) {
  queries_ = &queries;
  size_ = ids.size();
  for (std::size_t slot = 0; slot < size_; ++slot) {
    rows_[slot] = queries.row(ids[slot]).data();
    gaps_[slot] = queries.gaps(ids[slot]);
    __builtin_prefetch(rows_[slot]);
    __builtin_prefetch(gaps_[slot].data());
  }
  describe_rows();
}

void Batch::load(TableView table, std::span<const LocalRow> rows) {
  size_ = rows.size();
  for (std::size_t slot = 0; slot < size_; ++slot) {
    rows_[slot] = table[rows[slot]].data();
    gaps_[slot] = {};
    whole.limit[slot] = kInfinity;
  }
  describe_rows();
}

void Batch::describe_rows() {
  const auto leading = order_->leading();
  first_group_ = std::numeric_limits<std::uint32_t>::max();
  last_group_ = 0;
  demanding_ = {};
  for (std::size_t slot = 0; slot < size_; ++slot) {
    const auto cells = row(slot);
    for (std::size_t w = 0; w < words_; ++w) {
      const Range word = Range{w * bits::kPerWord, columns_}.take(bits::kPerWord);
      observed_[slot * words_ + w] = observed_bits(cells.subspan(word.begin, word.size()));
    }
    least_shared_[slot] =
        static_cast<std::uint32_t>(order_->metric().least_shared(bits::count(observed(slot))));
    bits::add(demanding_.data(), slot,
              lets_lack_few(slot) && is_rarely_met(*order_, observed(slot), may_lack(slot)));
    groups_[slot] = order_->metric().group_of(cells);
    first_group_ = std::min(first_group_, groups_[slot]);
    last_group_ = std::max(last_group_, groups_[slot]);
    for (std::size_t place = 0; place < leading.size(); ++place) {
      leading_[place][slot] =
          static_cast<float>(order_->to_box_units(place, cells[leading[place]]));
    }
  }
}

void Batch::prepare(const ShardCodes& codes) {
  stage_columns = codes.tuner->columns();
  if (codes.products) products.reset(*codes.products, *order_, size_, stage_columns);
  const std::size_t width = fine::padded(columns_);
  if (codes.fine) fine_codes.resize(size_ * width);
  if (codes.categories) category_queries.resize(std::max(size_, category_queries.size()));
  for (std::size_t slot = 0; slot < size_; ++slot) {
    if (codes.intervals) interval_queries[slot].assign(row(slot), *order_);
    if (codes.products) products.assign(slot, row(slot), tightest_limit(gaps(slot)));
    if (codes.fine) codes.fine->code_row(row(slot), fine::kQueryGap, &fine_codes[slot * width]);
    if (codes.categories) category_queries[slot].assign(row(slot), *order_);
  }
}

}  // namespace kinfill
