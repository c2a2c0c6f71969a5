#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "censoring/posterior.hpp"
#include "censoring/skew.hpp"
#include "core/wire.hpp"

namespace kinfill::censoring {

/// What is known of a column before a model is fitted.
struct Column {
  bool is_censored = false;  ///< Its gaps are values that were too low to be seen.
  bool takes_logs = false;   ///< It is modelled by its logarithms. A zero then counts as `lowest`.
  bool has_negatives = false;  ///< If not, no fill is negative.
  double lowest = 0;
};

/// Which value of its distribution a gap is given. By default, the mean.
struct Pick {
  double quantile = kGap;
  std::optional<std::uint64_t> seed{};  ///< For a random one.
};

/// A normal distribution over some columns, and the way that low values go missing from each.
///
/// Beside each row go its *bounds*: for a gap, the number that it is known to be under, or NaN.
class Strip {
 public:
  /// One thread's memory for working on rows.
  struct Scratch {
    std::vector<double> row;
    std::vector<std::optional<Detection>> detections;
    Posterior posterior;
  };

  /// Fits it to `columns` of a sample, by expectation-maximisation. Each has a value in the table.
  Strip(TableView sample, TableView bounds, std::span<const std::uint32_t> columns,
        std::span<const Column> described);
  /// Throws std::out_of_range for anything that `save` would not have written.
  explicit Strip(MessageReader& reader);
  void save(MessageWriter& writer) const;

  [[nodiscard]] std::size_t last_column() const { return axes_.back().column; }

  /// Fills the censored gaps of a row in which column j lies at `places[j]`. `number` is the row's.
  void fill(std::span<double> row, RowNumber number, std::span<const double> bounds,
            std::span<const std::uint32_t> places, const Pick& pick, Scratch& scratch) const;

 private:
  /// A column, and the way between its own units and the model's.
  struct Axis {
    std::uint32_t column = 0;
    std::uint16_t is_censored = 0;
    std::uint8_t takes_logs = 0;
    std::uint8_t has_negatives = 0;
    double least = 0;  ///< Column::lowest.
    double centre = 0;
    double unit = 1;
    Skew skew{};
    /// From 0 to 1, that the tail which no value shows is as long as the model's. It is high if
    /// nearly half of the column is unseen, the rest leans to the right, or there are few rows.
    double doubt = 0;
    // These are in the model's units.
    double lowest = 0;  ///< Of those seen.
    double mean = 0;
    Detection detection{};

    [[nodiscard]] double to_model(double cell) const;
    [[nodiscard]] std::vector<double> to_model(std::vector<double> cells) const;
    [[nodiscard]] double from_model(double value) const;
    /// Draws a value that is below `edge` towards it, the more so the less of its row was seen.
    [[nodiscard]] double hedged(double value, double edge, double gap_share) const;
    /// Sets the centre and the unit.
    void measure(std::vector<double> cells);
  };
  struct Sums;

  void take(std::span<const double> row, std::span<const double> bounds,
            std::span<const std::uint32_t> places, Scratch& scratch) const;
  /// `seen` are the values of each axis, in its own units.
  void fit(TableView sample, TableView bounds, std::span<const std::vector<double>> seen,
           std::size_t passes);
  void add_rows(TableView rows, TableView bounds, Sums& sums) const;
  void maximise(const Sums& sums, double rows);

  std::vector<Axis> axes_;
  Table precision_;
};

}  // namespace kinfill::censoring
