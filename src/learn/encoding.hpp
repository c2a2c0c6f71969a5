#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"
#include "learn/warp.hpp"
#include "method/role.hpp"

namespace kinfill::learn {

/// What is known of one column by itself.
struct Margin {
  Role role = Role::number;
  bool is_empty = true;  ///< The training table has no value in it.
  bool is_whole = false;
  double deviation = 0;  ///< Over the whole training table.
  Warp warp;

  // For a category or a group: its common levels, the most frequent first.
  /// Their places among the training table's levels. Unlike codes, those do not depend on the
  /// input.
  std::vector<std::uint32_t> ranks;
  std::vector<double> shares;
  std::vector<std::uint32_t> codes;

  /// Its part of an encoded row: a score, or an indicator for each common level but the first.
  Range inputs;

  /// Whether rows can be compared by it, and there is something to predict.
  [[nodiscard]] bool varies() const {
    return is_number(role) ? warp.varies() : role == Role::category && !is_empty && shares[0] < 1;
  }
  /// The chance that two rows have the same value.
  [[nodiscard]] double collision() const {
    return shares.empty() ? warp.summary().collision
                          : std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
  }
  [[nodiscard]] std::uint32_t code_in(double cell) const {
    return role == Role::group ? static_cast<std::uint32_t>(cell) : category_level(cell);
  }
};

/// Turns a table's rows into numbers on one scale.
class Encoding {
 public:
  /// With more columns, a table is *wide*. It then has no mixtures, and one metric for all columns.
  static constexpr std::size_t kMostNarrow = 256;

  /// Collective on `comm`, whose ranks hold the rest of `train`, and all have the same `sample`.
  Encoding(TableView train, TableView sample, std::span<const Role> roles, const Collectives& comm);
  /// Throws std::out_of_range for anything that `save` would not have written. Call `find_codes`
  /// before any row is encoded.
  Encoding(std::span<const Role> roles, MessageReader& reader);
  void save(MessageWriter& writer) const;

  /// Collective on `comm`. Looks up how `train` codes the common levels. Throws InputError if it is
  /// not the table that this was made for.
  void find_codes(TableView train, const Collectives& comm);

  [[nodiscard]] RowNumber rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return margins_.size(); }
  [[nodiscard]] const Margin& operator[](std::size_t column) const { return margins_[column]; }
  [[nodiscard]] bool is_wide() const { return columns() > kMostNarrow; }
  /// Whether rows that agree in columns whose collisions multiply to this are no coincidence.
  [[nodiscard]] bool is_beyond_chance(double collision) const {
    return collision * static_cast<double>(rows_) < 0.01;
  }
  /// Whether equal rows are one record entered twice, since chance would make none.
  [[nodiscard]] bool are_copies_repeats() const { return is_beyond_chance(row_collision_); }
  /// The length of an encoded row.
  [[nodiscard]] std::size_t inputs() const { return margins_.back().inputs.end; }

  /// Gaps and rare levels become NaN.
  void encode(std::span<const double> row, std::span<float> inputs) const;

 private:
  void lay_out();

  RowNumber rows_;
  double row_collision_ = 1;
  std::vector<Margin> margins_;
};

}  // namespace kinfill::learn
