#include "method/queries.hpp"

#include <utility>
#include <vector>

namespace kinfill {
namespace {

/// The value that would be at `place` if `keys` were sorted. Unlike std::nth_element, it does not
/// branch on the keys, whose order cannot be predicted.
double select(std::span<double> keys, std::span<double> spare, std::size_t place) {
  constexpr int kMostRounds = 32;  // Against an order that keeps giving poor pivots.
  for (int round = 0; round < kMostRounds; ++round) {
    const double a = keys.front();
    const double b = keys[keys.size() / 2];
    const double pivot = std::max(std::min(a, b), std::min(std::max(a, b), keys.back()));
    std::size_t below = 0;
    std::size_t above = 0;
    for (const double key : keys) {
      keys[below] = key;
      spare[above] = key;
      below += key < pivot ? 1 : 0;
      above += key > pivot ? 1 : 0;
    }
    if (place < below) {
      keys = keys.first(below);
    } else if (place >= keys.size() - above) {
      place -= keys.size() - above;
      spare = std::exchange(keys, spare.first(above));
    } else {
      return pivot;
    }
  }
  std::nth_element(keys.begin(), keys.begin() + place, keys.end());
  return keys[place];
}

}  // namespace

void Queries::trim(Gap& gap) {
  const std::span<Donor> list(list_of(gap), gap.held);
  if (list.size() == k_) {
    gap.limit = *std::max_element(list.begin(), list.end());
    return;
  }
  thread_local std::vector<double> scratch;
  scratch.resize(2 * list.size());
  std::ranges::transform(list, scratch.begin(), &Donor::key);
  const double last_key =
      select(std::span(scratch).first(list.size()), std::span(scratch).last(list.size()), k_ - 1);

  std::size_t kept = 0;
  std::size_t last = 0;
  std::size_t level = 0;
  for (const Donor donor : list) {
    list[kept] = donor;
    last = donor.key == last_key ? kept : last;
    level += donor.key == last_key ? 1 : 0;
    kept += donor.key <= last_key ? 1 : 0;
  }
  if (level > 1) {
    last = k_ - 1;  // Keys tie at the end of the list, so rows decide.
    std::nth_element(list.begin(), list.begin() + last, list.begin() + kept);
  }
  gap.held = static_cast<std::uint32_t>(k_);
  gap.limit = list[last];
}

}  // namespace kinfill
