#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"

namespace kinfill::series {

/// How many values of its own column, on each side, a gap's fill may depend on.
inline constexpr std::size_t kReach = 48;

/// Rows in order of group and time, as one or more series. Its columns are in the model's order.
class Timeline {
 public:
  /// Collective on `comm`, whose ranks hold a sorted table in which the model's column j lies at
  /// `places[j]`. It has this rank's rows, which must outlive it, and copies of those of the other
  /// ranks that are within reach.
  Timeline(const Collectives& comm, TableView own, std::span<const double> times,
           std::vector<std::uint32_t> places, std::optional<std::uint32_t> group);
  /// For stretches of such a table, end to end, which begin at `starts`. The cells and the times
  /// must outlive it.
  Timeline(TableView rows, std::span<const double> times, std::span<const LocalRow> starts,
           std::optional<std::uint32_t> group);

  [[nodiscard]] std::size_t size() const { return own_.end + copies_.view().rows - own_.begin; }
  /// The rows that are not copies.
  [[nodiscard]] Range own() const { return own_; }
  [[nodiscard]] double cell(std::size_t row, std::size_t column) const {
    return cells_of(row)[places_[column]];
  }
  [[nodiscard]] double time(std::size_t row) const {
    return own_.holds(row) ? times_[row - own_.begin] : copy_of(row).back();
  }
  /// The rows of the series that `row` is in.
  [[nodiscard]] Range series_of(std::size_t row) const;
  [[nodiscard]] std::vector<LocalRow> rows_observing(std::size_t column) const;

 private:
  [[nodiscard]] std::span<const double> copy_of(std::size_t row) const {
    return copies_.view()[row < own_.begin ? row : row - own_.size()];
  }
  [[nodiscard]] std::span<const double> cells_of(std::size_t row) const {
    return own_.holds(row) ? cells_[row - own_.begin] : copy_of(row);
  }
  void find_starts(std::optional<std::uint32_t> group);

  TableView cells_;
  std::span<const double> times_;
  std::vector<std::uint32_t> places_;
  Table copies_;  ///< Each has its time in a last column.
  Range own_;
  std::vector<LocalRow> starts_;  ///< Of each series, and then the end of the last.
};

/// The nearest rows of a gap's series that observe its column, in order of time.
struct Neighbours {
  /// `observing` lists the timeline's rows that do. Those in `run`, which has the gap, do not
  /// count.
  Neighbours(const Timeline& timeline, std::span<const LocalRow> observing, Range run);

  [[nodiscard]] bool empty() const { return before.empty() && after.empty(); }

  std::span<const LocalRow> before;
  std::span<const LocalRow> after;
};

}  // namespace kinfill::series
