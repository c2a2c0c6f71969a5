#include "learn/errors.hpp"

#include <algorithm>
#include <cmath>

namespace kinfill::learn {

ExpectedError::ExpectedError(const Encoding& encoding, std::span<const ColumnError> errors,
                             std::span<const std::uint64_t> gaps) {
  struct Sums {
    double weight = 0;
    double of_fills = 0;
    double of_mean = 0;
  };
  Sums numbers;
  Sums categories;
  const bool has_gaps = std::ranges::max(gaps) > 0;
  for (std::size_t j = 0; j < errors.size(); ++j) {
    const double weight = has_gaps ? static_cast<double>(gaps[j]) : 1;
    if (errors[j].cells == 0 || weight == 0) continue;
    Sums& sums = is_number(encoding[j].role) ? numbers : categories;
    sums.weight += weight;
    sums.of_fills += weight * errors[j].of_fills;
    sums.of_mean += weight * errors[j].of_mean;
    cells += errors[j].cells;
  }
  error = std::sqrt(numbers.of_fills / numbers.weight);
  error_of_mean = std::sqrt(numbers.of_mean / numbers.weight);
  share_right = 1 - categories.of_fills / categories.weight;
  share_right_of_mode = 1 - categories.of_mean / categories.weight;
}

}  // namespace kinfill::learn
