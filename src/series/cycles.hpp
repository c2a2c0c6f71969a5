#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/wire.hpp"
#include "series/sample.hpp"

namespace kinfill::series {

/// What some columns usually hold at each hour of the day, day of the week, or time of the year:
/// the sum of a profile for each period with which they repeat.
class Cycles {
 public:
  Cycles() = default;
  /// `scores` are the sample's, in those columns. It leaves them less their profiles.
  Cycles(const Sample& sample, Rows<float> scores);
  /// Throws std::out_of_range for anything that `save` would not have written.
  Cycles(std::size_t columns, MessageReader& reader);
  void save(MessageWriter& writer) const;

  /// Takes the profiles out of a row.
  void remove(double time, std::span<float> scores) const;
  [[nodiscard]] float at(double time, std::size_t column) const;
  /// Zero if there is no cycle.
  [[nodiscard]] double shortest_period() const;

 private:
  /// A profile that is linear between knots, which are evenly spaced around the period.
  struct Cycle {
    double period = 0;
    std::size_t knots = 0;
    std::vector<float> profile{};  ///< A row for each knot.

    struct Place {
      std::size_t knot;
      std::size_t next;
      float along;
    };
    [[nodiscard]] Place place_of(double time) const;
    [[nodiscard]] float at(Place place, std::size_t column) const;
    /// Sets the profile, and returns how much of the scores' variance it foretells beyond chance.
    double fit(const Timeline& timeline, Rows<const float> scores, double step);
  };

  [[nodiscard]] static std::vector<Cycle> candidates(double step);

  std::vector<Cycle> cycles_;
};

}  // namespace kinfill::series
