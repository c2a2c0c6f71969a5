#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/table.hpp"
#include "method/metric.hpp"
#include "search/tree/spread.hpp"

namespace kinfill {

/// The columns, from the one that adds most to a typical distance to the one that adds least.
///
/// The filters read them in this order, so that they can give up early, and the tree looks only at
/// the leading ones. A column's *place* is its position here. The order affects speed alone.
class ColumnOrder {
 public:
  static constexpr std::size_t kMaxLeading = 128;

  /// How many rows of this width make a good sample.
  [[nodiscard]] static std::size_t sample_size(std::size_t columns);

  ColumnOrder(TableView sample, Metric metric);

  [[nodiscard]] const Metric& metric() const { return metric_; }

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  [[nodiscard]] std::span<const std::uint32_t> all() const { return columns_; }
  [[nodiscard]] std::span<const std::uint32_t> leading() const {
    return all().first(std::min(kMaxLeading, size()));
  }
  /// The filters read these first, and then the categories, each in the order of `all`.
  [[nodiscard]] std::span<const std::uint32_t> numbers() const {
    return categories_.empty() ? columns_ : numbers_;
  }
  [[nodiscard]] std::span<const std::uint32_t> categories() const { return categories_; }
  /// A few first columns that dwarf the rest but have gaps, as a time stamp may. A row's nearest
  /// then lack them, so the filters' grids should suit the other columns.
  [[nodiscard]] std::span<const std::uint32_t> outsized() const {
    return all().first(outsized_count_);
  }
  /// The metric's factors, by place.
  [[nodiscard]] std::span<const double> factors() const { return factors_; }
  [[nodiscard]] const Spread& spread_of(std::size_t column) const { return spreads_[column]; }
  [[nodiscard]] const Spread& spread_at(std::size_t place) const {
    return spreads_[columns_[place]];
  }

  /// A cell in *box units*: centred, scaled and clamped so that boxes can be held in floats.
  /// Before rounding, the map never stretches a scaled difference by more than `box_scale()`.
  [[nodiscard]] double to_box_units(std::size_t place, double cell) const {
    return std::clamp((cell - spread_at(place).mean) * (factors_[place] * box_scale_), -1e18, 1e18);
  }
  [[nodiscard]] double box_scale() const { return box_scale_; }

 private:
  Metric metric_;
  std::vector<Spread> spreads_;
  std::vector<std::uint32_t> columns_;
  std::vector<std::uint32_t> numbers_;  ///< Empty unless there are categories.
  std::vector<std::uint32_t> categories_;
  std::size_t outsized_count_ = 0;
  std::vector<double> factors_;
  double box_scale_ = 1;
};

}  // namespace kinfill
