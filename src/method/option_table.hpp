#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "kinfill/options.hpp"

namespace kinfill {

/// One member of Options. The command line, its completion, the checks, JSON, Python and the
/// checkpoint's key all learn of it from here.
struct OptionSpec {
  /// A whole number, a real one, or the position of a choice.
  using Value = std::variant<std::uint64_t, double>;
  struct Member {
    Value (*get)(const Options&);
    void (*set)(Options&, Value);
  };

  std::string_view name;  ///< With underscores, which the command line makes hyphens.
  Member member;
  std::optional<Strategy> method{};             ///< The only one that it applies to.
  std::span<const std::string_view> choices{};  ///< For an enumeration, in its order.
  double least = 0;                             ///< For a number.
  double most = 0;                              ///< For a real number.
  bool is_switch = false;                       ///< It is named with no value, and is then 1.
  bool TunedOptions::*tuned = nullptr;
  /// Whether to name it even at its default, wherever a choice of settings is shown.
  bool always_shown = false;
  char letter = 0;
  std::string_view placeholder;
  std::string_view help;

  [[nodiscard]] Value get(const Options& options) const { return member.get(options); }
  [[nodiscard]] bool is_real() const { return std::holds_alternative<double>(get({})); }
  [[nodiscard]] bool is_default(const Options& options) const { return get(options) == get({}); }
  [[nodiscard]] bool applies_to(const Options& options) const {
    return !method || method == options.strategy;
  }
  /// Its value, as a user would type it.
  [[nodiscard]] std::string text(const Options& options) const;
  /// Sets it from such text. False if that is no value of its type.
  [[nodiscard]] bool parse(std::string_view text, Options& options) const;
};

[[nodiscard]] inline bool is_baseline(Strategy strategy) {
  return strategy != Strategy::neighbors && strategy != Strategy::learned;
}

/// The method of a user who names none: kNN if one of its settings is given, or they are to be
/// chosen, and otherwise the learned one.
[[nodiscard]] Strategy implied_method(const std::function<bool(const OptionSpec&)>& is_given,
                                      bool tunes);

/// Whether the columns' own units matter no more, given these settings and those still to be
/// chosen.
[[nodiscard]] inline bool is_scale_moot(const Options& options, const TunedOptions& free) {
  return free.scale || options.regression == 1 || options.scale != Scale::none ||
         options.strategy != Strategy::neighbors;
}

/// New options go at the end, since checkpoints depend on the order.
[[nodiscard]] std::span<const OptionSpec> option_table();
/// Throws std::out_of_range if there is none.
[[nodiscard]] const OptionSpec& option_named(std::string_view name);

[[nodiscard]] std::string_view name_of(Weights weights);
[[nodiscard]] std::string_view name_of(Strategy strategy);

}  // namespace kinfill
