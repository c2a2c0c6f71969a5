#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "learn/encoding.hpp"
#include "learn/mixture.hpp"

namespace kinfill::draw {

/// For each column of numbers, a rising map from what a mixture would draw for the observed cells
/// to what they hold. It gives draws what normal distributions lack, such as a heap at zero.
class QuantileMaps {
 public:
  /// From these `rows` of an encoded table.
  QuantileMaps(const learn::Encoding& encoding, const learn::Mixture& mixture,
               Rows<const float> table, std::span<const std::uint32_t> rows,
               const learn::Kernels& kernels, Random random);
  explicit QuantileMaps(MessageReader& reader) : knots_(reader.get_vector<float>()) {}
  void save(MessageWriter& writer) const { writer.put_array(knots_); }
  [[nodiscard]] static std::size_t bytes_for(std::size_t columns) {
    return columns * kKnots * sizeof(float);
  }

  /// From one score to another.
  [[nodiscard]] double operator()(std::size_t column, const learn::Warp& warp, double score) const;

 private:
  static constexpr std::size_t kKnots = 513;

  std::vector<float> knots_;  ///< By column: where evenly spaced scores go.
};

}  // namespace kinfill::draw
