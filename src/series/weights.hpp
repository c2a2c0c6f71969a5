#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/wire.hpp"
#include "series/terms.hpp"

namespace kinfill::series {

/// One column's weights for its terms.
using Weights = ByKind<Terms::Values>;

/// The sums that a regression of hidden cells on their terms needs.
struct Products {
  static constexpr std::size_t kSize = Terms::kCount + 1;

  /// `miss` is the hidden value less the line and its bend, in scores.
  void add(const Terms::Values& terms, double miss);
  void add(const Products& other, double factor);

  double cells = 0;
  /// An upper triangle. The miss comes after the terms.
  std::array<std::array<double, kSize>, kSize> sums{};
};

/// One column's sums, for each fold of the sample.
struct ColumnProducts {
  ColumnProducts() = default;
  explicit ColumnProducts(MessageReader& reader);
  void save(MessageWriter& writer) const;

  std::uint64_t rows = 0;  ///< How many of the sample's observe the column.
  std::vector<ByKind<Products>> by_fold{Sample::kFolds};
};

/// For each of a strip's columns.
struct FittedWeights {
  std::vector<Weights> of_all;
  /// For each fold, those that the other folds choose.
  std::array<std::vector<Weights>, Sample::kFolds> without_fold;
};

/// Ridge regressions, drawn towards those of all the columns at once. They are then scaled down as
/// far as is best on folds that they were not fitted to, which leaves the line and the cycles where
/// they have learned only noise.
[[nodiscard]] FittedWeights fit_weights(std::span<const ColumnProducts> columns);

}  // namespace kinfill::series
