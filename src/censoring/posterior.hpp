#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "censoring/detection.hpp"
#include "core/table.hpp"
#include "method/cholesky.hpp"

namespace kinfill::censoring {

/// The distribution of a row's gaps under a normal model, given its other cells and that some of
/// the gaps were too low to be seen. It is approximated by expectation propagation.
class Posterior {
 public:
  /// `row` is less the model's means. `detections` has one for each cell that was too low, on the
  /// same scale.
  void take(TableView precision, std::span<const double> row,
            std::span<const std::optional<Detection>> detections);

  /// The places of the row's gaps. The functions below take places in this list.
  [[nodiscard]] std::span<const std::size_t> gaps() const { return gaps_; }
  [[nodiscard]] double mean(std::size_t a) const { return means_[a]; }
  [[nodiscard]] double covariance(std::size_t a, std::size_t b) const {
    return covariances_[a * gaps_.size() + b];
  }
  /// What all but its own absence says of a gap.
  [[nodiscard]] Normal cavity(std::size_t a) const;
  /// Gives a gap this mean and variance, and moves the others with it.
  void move(std::size_t a, Normal wanted);

 private:
  /// The normal factor that stands in for one gap's absence.
  struct Site {
    double precision = 0;
    double shift = 0;  ///< Its mean times that.
  };

  void condition(TableView precision, std::span<const double> row);
  void update(std::size_t a, Detection detection);

  std::vector<std::size_t> gaps_;
  std::vector<double> means_;
  std::vector<double> covariances_;
  std::vector<Site> sites_;
  std::vector<double> column_;
  Cholesky system_;
};

}  // namespace kinfill::censoring
