#include "method/sort_donors.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace kinfill {

// Every other comparison in a sort is mispredicted. So a long list is first dealt into buckets by
// key, which leaves few donors out of place.
void sort_donors(std::span<Donor> donors) {
  if (std::is_sorted(donors.begin(), donors.end())) return;
  double lowest = kInfinity;
  double highest = 0;
  for (const Donor& donor : donors) {
    lowest = std::min(lowest, donor.key);
    highest = std::max(highest, donor.key);
  }
  const std::size_t buckets = 4 * donors.size();
  const double per_key = static_cast<double>(buckets - 1) / (highest - lowest);
  if (per_key == kInfinity) return std::sort(donors.begin(), donors.end());
  const auto bucket_of = [&](const Donor& donor) {
    return static_cast<std::uint32_t>((donor.key - lowest) * per_key);
  };

  thread_local std::vector<std::uint32_t> place_scratch;
  thread_local std::vector<Donor> donor_scratch;
  place_scratch.assign(buckets, 0);
  donor_scratch.assign(donors.begin(), donors.end());
  const std::span places(place_scratch);
  std::uint32_t fullest = 0;
  for (const Donor& donor : donors) fullest = std::max(fullest, ++places[bucket_of(donor)]);
  constexpr std::uint32_t kMostToInsert = 32;
  if (fullest > kMostToInsert) return std::sort(donors.begin(), donors.end());
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint32_t{0});
  for (const Donor& donor : std::span(donor_scratch)) donors[places[bucket_of(donor)]++] = donor;

  for (std::size_t next = 1; next < donors.size(); ++next) {
    for (std::size_t at = next; at > 0 && donors[at] < donors[at - 1]; --at)
      std::swap(donors[at], donors[at - 1]);
  }
}

}  // namespace kinfill
