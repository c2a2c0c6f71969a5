#include "learn/forecast.hpp"

#include <utility>

namespace kinfill::learn {
namespace {

void sort_by_value(std::vector<Forecast::Option>& options) {
  std::ranges::sort(options, {}, [](const Forecast::Option& option) {
    return std::pair(option.value, option.donor);
  });
}

}  // namespace

double Forecast::value_at(double score, const Warp& warp, double margin) const {
  if (!is_gap(outside)) return outside + (score - centre) * warp.summary().unit;
  const auto [lowest, highest] = plausible;
  return std::clamp(warp.value(score), lowest - margin * (highest - lowest),
                    highest + margin * (highest - lowest));
}

std::array<double, 2> Forecast::interval(const Warp& warp) const {
  constexpr double kMargin = 0.5;
  // Where most values are the lowest, such as zero, the centre lies only a little above it.
  const bool is_lowest = is_gap(outside) && warp.is_nearest_lowest(centre);
  return {is_lowest ? warp.lowest() : value_at(centre - reach, warp, kMargin),
          value_at(centre + reach, warp, kMargin)};
}

void Forecast::take_donors(std::vector<Option> donors, Role role, bool is_wide) {
  for (std::size_t i = 0; i < options.size() && !is_number(role); ++i) {
    const Option& level = options[i];
    const auto has_level = [&](const Option& donor) {
      return donor.value == level.value && donor.chance > 0;
    };
    const auto count = static_cast<float>(std::ranges::count_if(donors, has_level));
    for (Option& donor : donors)
      donor.chance = has_level(donor) ? level.chance / count : donor.chance;
    if (count == 0) donors.push_back(level);
  }
  options = std::move(donors);
  if (!is_wide) sort_by_value(options);
}

double Forecast::chance_of(std::uint32_t level) const {
  double chance = 0;
  for (const Option& option : options)
    chance += option.value == static_cast<float>(level) ? option.chance : 0;
  return chance;
}

void Forecast::favour(std::uint32_t level, float share) {
  for (Option& option : options) option.chance *= 1 - share;
  const auto value = static_cast<float>(level);
  const auto is_later = [&](const Option& option) { return option.value > value; };
  options.insert(std::ranges::find_if(options, is_later), {value, share});
}

}  // namespace kinfill::learn
