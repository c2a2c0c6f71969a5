#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "method/key.hpp"
#include "search/filters/category_codes.hpp"
#include "search/filters/product_codes.hpp"

namespace kinfill::product {

/// A batch's queries as the product filter reads them: stage by stage, and within a stage, slot by
/// slot. Values that fill a vector are stored twice over, in 32 bits.
class QueryCodes {
 public:
  struct Section {
    /// For each quad and each set of gaps that a donor may have in it, what they add, in the
    /// stage's unit and modulo 256.
    std::array<std::array<std::uint8_t, 16>, 2> tables;
    std::array<std::uint32_t, 4> pairs;  ///< kTopCode - x
  };
  struct Stage {
    std::uint32_t constant;
    std::uint32_t unit;
    std::uint32_t bias;
    std::uint32_t table_start;  ///< Brings the sum of the tables' entries into [0, 255].
    bits::Word gaps;
  };

  /// Makes room for `size` queries, in stages of `stage_columns`.
  void reset(const Donors& donors, const ColumnOrder& order, std::size_t size,
             std::size_t stage_columns);
  void assign(std::size_t slot, std::span<const double> row, double tightest_limit);
  /// Keeps the toll just under the lowest of the query's limits, which is best.
  void follow(std::size_t slot, double tightest_limit) {
    if (tightest_limit != queries_[slot].followed) update_toll(slot, tightest_limit);
  }

  [[nodiscard]] const Stage* stages(std::size_t stage) const { return &stages_[stage * size_]; }
  [[nodiscard]] const Section* sections(std::size_t stage) const {
    return &sections_[stage * size_ * sections_in(stage_columns_)];
  }

  /// Let r be the root of the limit and E the rounding errors of both rows, in steps. Over n shared
  /// columns the codes' sum is at most (r sqrt(n) + E)^2. The tangent to that at the query's own
  /// count m lies above it: (r^2 + e r) n + (e^2 + e r) m, where e = E / sqrt(m). The toll for the
  /// other m - n columns comes on top.
  [[nodiscard]] Ceiling ceiling(std::size_t slot, double limit) const {
    const Query& query = queries_[slot];
    const double r = std::sqrt(widened(limit)) * donors_->grid().steps_per_unit;
    const double e = query.error;
    return {(e * (e + r) + query.toll) * query.observed * sums_per_square_,
            std::max(0.0, r * (r + e) - query.toll) * sums_per_square_};
  }

  /// (r + e)^2 m for a donor's own limit, where the query observes every column. For any other, the
  /// share that it observes is taken of this. It is at least the ceiling above if r^2 is at least
  /// the toll, so the greater of this and the query's own ceiling serves both rows.
  [[nodiscard]] double full_ceiling(double limit) const {
    const double root = std::sqrt(widened(limit)) * donors_->grid().steps_per_unit + most_error_;
    return root * root * static_cast<double>(order_->size()) * sums_per_square_;
  }
  /// That share, in units of 2^-16, rounded up unless it is whole.
  [[nodiscard]] Lane share_observed(std::size_t slot) const { return queries_[slot].share; }

  [[nodiscard]] category::Weights category_weights(std::size_t slot) const {
    const double steps = donors_->grid().steps_per_unit;
    return {to_lane(steps * steps / 2), to_lane(queries_[slot].toll / 2)};
  }

  [[nodiscard]] Lane ceiling_for_any_row(std::size_t slot, double limit) {
    Query& query = queries_[slot];
    if (limit != query.last_limit) {
      query.last_limit = limit;
      query.last_ceiling = ceiling(slot, limit).at(query.observed);
    }
    return query.last_ceiling;
  }

 private:
  struct Query {
    double error = 0;  ///< e, above.
    double last_limit = kGap;
    double followed = kGap;  ///< The limit that the toll was last set by.
    float observed = 0;      ///< m, above.
    float toll = 0;          ///< In squared steps.
    Lane last_ceiling = 0;
    Lane share = 0;
  };

  [[nodiscard]] int best_toll(double tightest_limit) const;
  void update_toll(std::size_t slot, double tightest_limit);
  void charge(std::size_t slot, int toll);

  const Donors* donors_ = nullptr;
  const ColumnOrder* order_ = nullptr;
  std::size_t size_ = 0;
  std::size_t stage_columns_ = 0;
  std::size_t padded_columns_ = 0;
  double sums_per_square_ = 0;
  double most_error_ = 0;
  std::vector<Query> queries_;
  std::vector<std::int8_t> codes_;  ///< By slot and place.
  std::vector<std::int8_t> scratch_;
  std::vector<Stage> stages_;
  std::vector<Section> sections_;
};

}  // namespace kinfill::product
