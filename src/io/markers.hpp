#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/bits.hpp"
#include "core/buffer.hpp"
#include "io/number.hpp"

namespace kinfill::io {

/// What the user says stands for a gap, and in which columns.
struct Markers {
  static constexpr std::size_t kMost = bits::kPerWord;
  /// As a marker, this stands for any cell such as "<0.5".
  static constexpr std::string_view kUnderLimit = "<*";

  struct Value {
    std::string text;
    double number;  ///< NaN unless the text is one.
  };
  std::vector<Value> values;
  Buffer<bits::Word> by_column;  ///< For each column, a set of `values`.

  [[nodiscard]] bits::Members in(std::size_t column) const {
    return bits::Members({&by_column[column], 1});
  }
  [[nodiscard]] bool match(std::size_t column, double number) const {
    return any(column, [&](const Value& value) { return value.number == number; });
  }
  [[nodiscard]] bool match(std::size_t column, std::string_view text) const {
    return any(column, [&](const Value& value) {
      return value.text == kUnderLimit ? !limit_in(text).empty() : value.text == text;
    });
  }

 private:
  template <class Test>
  [[nodiscard]] bool any(std::size_t column, const Test& test) const {
    for (bits::Word rest = by_column[column]; rest != 0; rest &= rest - 1) {
      if (test(values[static_cast<std::size_t>(std::countr_zero(rest))])) return true;
    }
    return false;
  }
};

}  // namespace kinfill::io
