#include "method/fill.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "method/sort_donors.hpp"

namespace kinfill {
namespace {

struct Voice {
  double value;
  std::size_t place;  ///< In order of nearness.
  double weight;
};

/// The donors that have any weight, by value and then by nearness. Valid until the next call.
template <class WeightOf>
std::span<const Voice> by_value(std::span<const Donor> donors, const WeightOf& weight_of) {
  thread_local std::vector<Voice> voices;
  voices.clear();
  for (const Donor& donor : donors) {
    const double weight = weight_of(donor);
    if (weight > 0) voices.push_back({donor.value, voices.size(), weight});
  }
  std::ranges::sort(voices, {},
                    [](const Voice& voice) { return std::tie(voice.value, voice.place); });
  return voices;
}

}  // namespace

WeightedDonors::WeightedDonors(std::span<Donor> donors, Weights weights, const Metric& metric)
    : donors_(donors), weights_(weights), metric_(metric) {
  sort_donors(donors);
  nearest_ = metric.distance(donors.front().key);
}

double WeightedDonors::weight_of(const Donor& donor) const {
  if (weights_ == Weights::uniform) return 1;
  if (nearest_ == 0) return donor.key == 0 ? 1 : 0;
  return nearest_ / metric_.distance(donor.key);  // Unlike 1/d, this cannot overflow.
}

template <class Value>
double WeightedDonors::mean_of(const Value& value) const {
  double sum = 0;
  double total_weight = 0;
  for (const Donor& donor : donors_) {
    const double weight = weight_of(donor);
    sum += weight * value(donor.value);
    total_weight += weight;
  }
  return sum / total_weight;
}

double WeightedDonors::median() const {
  const auto voices = by_value(donors_, [&](const Donor& donor) { return weight_of(donor); });
  // The lighter end gives way until the two meet. Equal weights then give exactly equal sums.
  auto low = voices.begin();
  auto high = voices.end() - 1;
  double below = low->weight;
  double above = high->weight;
  while (high - low > 1) {
    if (below <= above) {
      below += (++low)->weight;
    } else {
      above += (--high)->weight;
    }
  }
  if (below == above) return (low->value + high->value) / 2;
  return below > above ? low->value : high->value;
}

double WeightedDonors::winner() const {
  const auto voices = by_value(donors_, [&](const Donor& donor) { return weight_of(donor); });
  Voice best{};
  for (auto voice = voices.begin(); voice != voices.end();) {
    Voice level = *voice;
    while (++voice != voices.end() && voice->value == level.value) level.weight += voice->weight;
    if (level.weight > best.weight || (level.weight == best.weight && level.place < best.place)) {
      best = level;
    }
  }
  return best.value;
}

double WeightedDonors::value(Role role, Aggregate aggregate) const {
  if (role == Role::category) return winner();
  return aggregate == Aggregate::median ? median() : mean_of(std::identity());
}

double WeightedDonors::spread(Role role) const {
  if (role == Role::category) {
    return mean_of([won = winner()](double value) { return value == won ? 0.0 : 1.0; });
  }
  const double mean = mean_of(std::identity());
  return std::sqrt(mean_of([&](double value) { return (value - mean) * (value - mean); }));
}

}  // namespace kinfill
