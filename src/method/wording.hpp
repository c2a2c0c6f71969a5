#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "kinfill/options.hpp"

namespace kinfill {

// What the settings are called, in the order of their enumerations.
inline constexpr std::array<std::string_view, 2> kWeightsNames{"uniform", "distance"};
inline constexpr std::array<std::string_view, 4> kScaleNames{"none", "standard", "minmax",
                                                             "robust"};
inline constexpr std::array<std::string_view, 2> kAggregateNames{"mean", "median"};
inline constexpr std::array<std::string_view, 5> kStrategyNames{"knn", "mean", "median",
                                                                "most-frequent", "constant"};

[[nodiscard]] inline std::string_view name_of(Weights weights) {
  return kWeightsNames.at(static_cast<std::size_t>(weights));
}
[[nodiscard]] inline std::string_view name_of(Scale scale) {
  return kScaleNames.at(static_cast<std::size_t>(scale));
}
[[nodiscard]] inline std::string_view name_of(Aggregate aggregate) {
  return kAggregateNames.at(static_cast<std::size_t>(aggregate));
}
[[nodiscard]] inline std::string_view name_of(Strategy strategy) {
  return kStrategyNames.at(static_cast<std::size_t>(strategy));
}

/// Such as "1,234 rows" or "1 row".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun = {});

/// As options of the command line.
[[nodiscard]] std::string spell_out(const Options& options);

}  // namespace kinfill
