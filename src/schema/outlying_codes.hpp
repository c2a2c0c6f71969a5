#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stats/profile.hpp"
#include "stats/tails.hpp"

/// What one column, by itself, says of the numbers that may mark its gaps.
namespace kinfill::schema {

/// From the lowest of a column's values to the highest. It is empty if there are none.
struct ValueRange {
  double lowest = kInfinity;
  double highest = -kInfinity;

  [[nodiscard]] bool holds(double value) const { return value >= lowest && value <= highest; }
};

/// Zero is real in a column that has a smaller value than this above it.
inline constexpr double kLeastAboveZero = 3;

/// Whether people use it to mark gaps: 9, 98, 999.9, 777, -1, -9999, 32767, 1e20 and the like.
[[nodiscard]] bool is_customary_code(double value);

/// Whether the column is worth a second look, which gathers its tails.
[[nodiscard]] bool may_have_codes(const Profile::Column& column);

struct OutlyingCode {
  double value;
  std::uint64_t cells;
  bool is_sure;  ///< If not, it counts only if other columns agree.
};

struct OutlyingCodes {
  std::vector<OutlyingCode> codes;
  ValueRange rest;  ///< Of the other values.
};

/// The customary codes, and the zero, that lie apart from a column's other values. `low` is the
/// tail of the negated values. The values in `known` are real, as a training table shows.
[[nodiscard]] OutlyingCodes find_outlying_codes(const Profile::Column& column, Tail high, Tail low,
                                                ValueRange known);

}  // namespace kinfill::schema
