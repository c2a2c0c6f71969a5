#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "method/cholesky.hpp"
#include "method/linear_model.hpp"
#include "series/cycles.hpp"

namespace kinfill::series {

/// How some columns' scores, or their changes, go together: a normal distribution.
class Relation {
 public:
  /// For each gap of one row, the line that best predicts it from the row's other cells.
  class Lines {
   public:
    /// `gaps` are columns, in ascending order.
    void take(const Relation& relation, std::span<const std::uint32_t> gaps);
    /// Sets the slopes for the a-th gap against each column, which are 0 against every gap. Returns
    /// the share of the column's variance that they leave.
    double find_slopes(std::size_t a, std::span<float> slopes);

   private:
    const Relation* relation_ = nullptr;
    std::span<const std::uint32_t> gaps_;
    Cholesky system_;
    std::vector<double> solution_;
    std::vector<double> sums_;
  };

  Relation() = default;
  /// Each column of the sample has a mean near 0.
  explicit Relation(Rows<const float> sample);
  /// Throws std::out_of_range for anything that `save` would not have written.
  Relation(std::size_t columns, MessageReader& reader);
  void save(MessageWriter& writer) const;

  /// Gives each gap its expected value.
  void complete(std::span<float> row) const;

 private:
  std::vector<double> units_;
  LinearModel model_;
};

/// What is learned of some columns of numbers before any cell is hidden.
struct Strip {
  static constexpr std::size_t kWidest = 48;

  /// A column, and the way from its values to *scores*.
  struct Axis {
    std::uint64_t column;
    double centre;
    double unit;
    double lowest;  ///< In the whole table.
    double highest;

    [[nodiscard]] float score(double cell) const {
      constexpr double kFarthest = 12;
      return static_cast<float>(std::clamp((cell - centre) / unit, -kFarthest, kFarthest));
    }
  };

  Strip(const Sample& sample, std::vector<Axis> columns);
  /// Throws std::out_of_range for anything that `save` would not have written.
  explicit Strip(MessageReader& reader);
  void save(MessageWriter& writer) const;

  std::vector<Axis> axes;
  Cycles cycles;
  /// Of *anomalies*, which are scores less their cycles.
  Relation levels;
  /// Of each anomaly less the mean of the one before and the one after.
  Relation changes;
};

}  // namespace kinfill::series
