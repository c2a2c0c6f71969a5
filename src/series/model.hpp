#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "method/role.hpp"
#include "series/blend.hpp"
#include "series/estimates.hpp"
#include "series/uncertainty.hpp"
#include "series/weights.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::series {

/// All that is learned of a table's series. Every rank has the same one.
struct Model {
  static constexpr std::size_t kMostColumns = 4096;

  /// Throws std::out_of_range for anything that `save` would not have written.
  [[nodiscard]] static Model load(Roles roles, MessageReader& reader);
  void save(MessageWriter& writer) const;

  /// Collective on `comm`, whose ranks hold a sorted table in which column j lies at `places[j]`.
  [[nodiscard]] Estimates estimate(const Collectives& comm, const TimedRows& rows,
                                   std::span<const std::uint32_t> places,
                                   const std::function<void()>& tick) const;

  /// A gap's fill, from its estimate and from what the learned method makes of its row alone.
  [[nodiscard]] double fill(std::size_t column, const Estimate& estimate, double by_row) const {
    return fill(column, blends[column], estimate, by_row);
  }
  /// The same by other blends. A number stays within the column's range, or else at the estimate.
  [[nodiscard]] double fill(std::size_t column, const ByKind<Blend>& by_kind,
                            const Estimate& estimate, double by_row) const;

  Roles roles;
  double step = 1;  ///< The usual time from one row to the next.
  std::vector<Strip> strips{};
  std::vector<std::vector<Weights>> weights{};  ///< For each strip's columns.
  // The rest are by column.
  Extremes extremes{};
  std::vector<ByKind<Blend>> blends{};
  /// A straight line's mean squared error on the hidden cells, in variances.
  std::vector<double> errors_of_line{};
  /// A model's file has this apart from the rest, and its first formats lack it.
  std::vector<Uncertainty> uncertainty{};
};

}  // namespace kinfill::series
