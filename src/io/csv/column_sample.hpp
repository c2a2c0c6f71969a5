#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "io/csv/lines.hpp"

/// What is usual in each column of a file's first lines, so that a line that is no row stands out.
namespace kinfill::io::csv {

/// What the lower lines, which are surely rows, hold in one column.
struct Below {
  std::size_t numbers = 0;
  std::size_t texts = 0;
  std::size_t gaps = 0;
  std::size_t fractions = 0;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  [[nodiscard]] bool numeric() const { return numbers > 0 && numbers >= texts; }
  [[nodiscard]] bool is_far_from(double value) const {
    return numbers >= 4 && std::max(lowest - value, value - highest) > 5 * (highest - lowest);
  }
  [[nodiscard]] bool would_not_hold(double value) const {
    return value < lowest || value > highest ||
           (value == std::floor(value) && 2 * fractions > numbers);
  }
};

[[nodiscard]] std::vector<Below> look_below(std::span<const Line> lines, std::size_t width);

/// What a line has in the columns of numbers. A `shifted` one is taken to lack its first cell.
struct Across {
  Across(const Line& line, std::span<const Below> below, bool shifted = false);

  [[nodiscard]] bool is_mostly_text() const { return texts > 0 && texts >= numbers.size(); }

  std::size_t texts = 0;
  std::vector<double> numbers;
  std::size_t strangers = 0;
  std::size_t far = 0;
  std::size_t over_fractions = 0;
};

}  // namespace kinfill::io::csv
