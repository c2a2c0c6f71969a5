#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/collectives.hpp"
#include "core/shard.hpp"
#include "method/linear_model.hpp"
#include "method/predictor.hpp"

namespace kinfill {

/// Predicts each gap as a linear function of its row's other cells.
///
/// The columns of numbers are taken in *strips* of consecutive ones, each with a model of its own,
/// so time and memory grow only in proportion to the table's width. The ranks take turns to fit
/// them, to one sample of rows.
class Regression final : public Predictor {
 public:
  /// Why there can be none for such columns; empty if there can.
  [[nodiscard]] static std::string objection(std::span<const Role> roles);
  /// What one holds, at most.
  [[nodiscard]] static std::size_t bytes_for(std::size_t columns);

  /// As `fit_predictor` and `load_predictor` describe.
  Regression(ShardView train, std::span<const Role> roles, const Collectives& comm,
             std::span<const RowNumber> left_out = {});
  Regression(std::span<const Role> roles, MessageReader& reader);

  /// Fills the gaps that it can: those in columns of numbers that vary in the sample.
  void complete(std::span<double> row) const override;
  void save(MessageWriter& writer) const override;

 private:
  /// A column, and the way between its own units and the model's.
  struct Axis {
    std::uint64_t column = 0;
    std::uint64_t observed = 0;
    /// The fences: the range of the sample, less its far outliers.
    double lowest = 0;
    double highest = 0;
    /// As fractions of the way from the lowest to the highest, where nothing overflows.
    double mean = 0;
    double deviation = 1;

    void measure(TableView sample, std::size_t j);
    [[nodiscard]] double to_model(double cell) const;
    [[nodiscard]] double from_model(double value) const;
  };

  struct Strip {
    Strip(TableView sample, std::span<const std::uint32_t> columns);
    Strip(std::span<const Role> roles, MessageReader& reader);
    void save(MessageWriter& writer) const;

    std::vector<Axis> axes;
    LinearModel model;
  };

  std::vector<Strip> strips_;
};

}  // namespace kinfill
