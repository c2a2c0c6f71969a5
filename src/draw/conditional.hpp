#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/kernels/components.hpp"
#include "learn/prediction.hpp"

namespace kinfill::draw {

/// A mixture's distribution for some of a row's gaps, which learns their values one after another.
class Conditional {
 public:
  struct Input {
    std::uint32_t input;  ///< Of an encoded row.
    /// The part of its variance that only keeps the fit sound, and would weaken its ties to others.
    double floor;
  };

  /// The functions below take places in `inputs`, which is the order in which they will be known.
  void take(std::span<const learn::Components> mixture, const learn::Posterior& posterior,
            std::span<const Input> inputs);

  /// Those of a standard normal, if the mixture's arithmetic has failed on this row.
  [[nodiscard]] learn::Prediction::Scores moments_of(std::size_t place) const;
  /// It has no effect on the places before this one.
  void set(std::size_t place, double value);
  /// Keeps only the component that lies this fraction of the way through them, by weight, when they
  /// are in order of their means at `place`. So fractions that are close give similar ones.
  void keep_one(double fraction, std::size_t place);

 private:
  struct Component {
    double weight;
    double misfit;
    std::size_t first;  ///< In `cells_`: a row of means, and then the covariances' upper triangle.
  };

  [[nodiscard]] std::size_t row_of(const Component& component, std::size_t place) const {
    return component.first + (1 + place) * inputs_.size();
  }

  std::span<const Input> inputs_;
  std::vector<Component> components_;  ///< Those that are not negligible. The weights add up to 1.
  std::vector<double> cells_;
  std::vector<std::size_t> places_;  ///< Of the inputs, among the posterior's gaps.
};

}  // namespace kinfill::draw
