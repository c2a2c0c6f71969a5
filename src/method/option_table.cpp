#include "method/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <type_traits>

namespace kinfill {
namespace {

template <auto kMember>
constexpr OptionSpec::Member member() {
  using Type = std::remove_cvref_t<decltype(Options{}.*kMember)>;
  using Held = std::conditional_t<std::is_floating_point_v<Type>, double, std::uint64_t>;
  return {[](const Options& options) -> OptionSpec::Value {
            return static_cast<Held>(options.*kMember);
          },
          [](Options& options, OptionSpec::Value value) {
            options.*kMember = static_cast<Type>(std::get<Held>(value));
          }};
}

constexpr auto kWeights = std::to_array<std::string_view>({"uniform", "distance"});
constexpr auto kScales = std::to_array<std::string_view>({"none", "standard", "minmax", "robust"});
constexpr auto kAggregates = std::to_array<std::string_view>({"mean", "median"});
constexpr auto kMethods = std::to_array<std::string_view>({"knn", "mean", "median", "most-frequent",
                                                           "constant", "learned", "iterative",
                                                           "random-sample", "end-of-distribution"});

constexpr auto kTable = std::to_array<OptionSpec>({
    {.name = "neighbors",
     .member = member<&Options::neighbors>(),
     .method = Strategy::neighbors,
     .least = 1,
     .tuned = &TunedOptions::neighbors,
     .always_shown = true,
     .letter = 'k',
     .placeholder = "N",
     .help = "donors for each gap"},
    {.name = "weights",
     .member = member<&Options::weights>(),
     .method = Strategy::neighbors,
     .choices = kWeights,
     .tuned = &TunedOptions::weights,
     .always_shown = true,
     .placeholder = "KIND",
     .help = "uniform, or distance to favour nearer donors"},
    {.name = "scale",
     .member = member<&Options::scale>(),
     .method = Strategy::neighbors,
     .choices = kScales,
     .tuned = &TunedOptions::scale,
     .always_shown = true,
     .placeholder = "KIND",
     .help = "standard, minmax or robust, for distances only"},
    {.name = "min_shared",
     .member = member<&Options::min_shared>(),
     .method = Strategy::neighbors,
     .most = 1,
     .tuned = &TunedOptions::min_shared,
     .always_shown = true,
     .placeholder = "FRACTION",
     .help = "of a row's observed columns that a donor must have"},
    {.name = "aggregate",
     .member = member<&Options::aggregate>(),
     .method = Strategy::neighbors,
     .choices = kAggregates,
     .placeholder = "KIND",
     .help = "mean or median of the donors' values"},
    {.name = "method",
     .member = member<&Options::strategy>(),
     .choices = kMethods,
     .placeholder = "NAME",
     .help = "learned, knn, or a baseline: mean, median, most-frequent, constant, iterative, "
             "random-sample or end-of-distribution"},
    {.name = "fill_value",
     .member = member<&Options::fill_value>(),
     .method = Strategy::constant,
     .least = -kMaxMagnitude,
     .most = kMaxMagnitude,
     .always_shown = true,
     .placeholder = "NUMBER",
     .help = "what the method 'constant' fills with"},
    {.name = "regression",
     .member = member<&Options::regression>(),
     .method = Strategy::neighbors,
     .most = 1,
     .tuned = &TunedOptions::regression,
     .placeholder = "SHARE",
     .help = "of each fill that comes from the row's own other columns"},
    {.name = "no_round",
     .member = member<&Options::no_round>(),
     .method = Strategy::learned,
     .is_switch = true,
     .placeholder = "",
     .help = "give fractions to columns of whole numbers too"},
});

}  // namespace

std::string OptionSpec::text(const Options& options) const {
  const Value value = get(options);
  if (!choices.empty()) return std::string(choices[std::get<std::uint64_t>(value)]);
  return std::visit([](auto number) { return fmt::format("{}", number); }, value);
}

bool OptionSpec::parse(std::string_view text, Options& options) const {
  Value value = get(options);
  const auto read_number = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end();
  };
  if (choices.empty()) {
    if (!std::visit(read_number, value)) return false;
  } else {
    const auto found = std::ranges::find(choices, text);
    if (found == choices.end()) return false;
    value = static_cast<std::uint64_t>(found - choices.begin());
  }
  member.set(options, value);
  return true;
}

Strategy implied_method(const std::function<bool(const OptionSpec&)>& is_given, bool tunes) {
  const bool names_knn = std::ranges::any_of(kTable, [&](const OptionSpec& option) {
    return option.method == Strategy::neighbors && is_given(option);
  });
  return names_knn || tunes ? Strategy::neighbors : Strategy::learned;
}

std::span<const OptionSpec> option_table() { return kTable; }

const OptionSpec& option_named(std::string_view name) {
  const auto* found = std::ranges::find(kTable, name, &OptionSpec::name);
  if (found == kTable.end()) throw std::out_of_range(fmt::format("there is no option {}", name));
  return *found;
}

std::string_view name_of(Weights weights) { return kWeights.at(static_cast<std::size_t>(weights)); }

std::string_view name_of(Strategy strategy) {
  return kMethods.at(static_cast<std::size_t>(strategy));
}

}  // namespace kinfill
