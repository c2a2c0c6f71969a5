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
  double all_weights = 0;
  double variance = 0;
  const bool has_gaps = std::ranges::max(gaps) > 0;
  for (std::size_t j = 0; j < errors.size(); ++j) {
    const double weight = has_gaps ? static_cast<double>(gaps[j]) : 1;
    if (!encoding[j].varies()) continue;
    all_weights += weight;
    variance += weight * weight / std::max(0.5, static_cast<double>(errors[j].cells));
    if (errors[j].cells == 0) continue;
    Sums& sums = is_number(encoding[j].role) ? numbers : categories;
    sums.weight += weight;
    sums.of_fills += weight * errors[j].of_fills;
    sums.of_mean += weight * errors[j].of_mean;
  }
  if (numbers.weight + categories.weight > 0)
    cells =
        static_cast<std::uint64_t>(std::max(1.0, std::round(all_weights * all_weights / variance)));
  error = std::sqrt(numbers.of_fills / numbers.weight);
  error_of_mean = std::sqrt(numbers.of_mean / numbers.weight);
  share_right = 1 - categories.of_fills / categories.weight;
  share_right_of_mode = 1 - categories.of_mean / categories.weight;
}

}  // namespace kinfill::learn
