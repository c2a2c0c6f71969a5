#pragma once

#include <cstdint>
#include <vector>

#include "learn/trials.hpp"
#include "series/sample.hpp"

namespace kinfill::series {

/// Hides runs of one column's cells in a sample. Each trial depends only on its arguments.
class Trials {
 public:
  /// The sample and its gaps must outlive it. Only columns in `hideable` are hidden.
  Trials(const Sample& sample, const learn::ColumnGaps& gaps,
         std::span<const std::uint32_t> hideable, std::uint32_t column);

  [[nodiscard]] std::span<const LocalRow> rows_observing() const { return observing_; }

  /// As one of the column's real gaps lies: in a run as long, and with the same other columns.
  [[nodiscard]] learn::Trial like_real(LocalRow row, Random& random) const;
  /// In a run of any length, so that there is something to go by for gaps of every kind.
  [[nodiscard]] learn::Trial of_any_kind(LocalRow row, Random& random) const;

 private:
  /// From `before` rows above `row` to `after` rows below it, as far as its series goes.
  [[nodiscard]] Range run_around(LocalRow row, std::size_t before, std::size_t after) const;

  const Timeline& timeline_;
  const learn::ColumnGaps& gaps_;
  std::span<const std::uint32_t> hideable_;
  std::uint32_t column_;
  std::vector<LocalRow> observing_;
  std::vector<LocalRow> lacking_;  ///< But not in series that never have the column.
};

}  // namespace kinfill::series
