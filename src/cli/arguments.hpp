#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/values.hpp"

namespace kinfill::cli {

/// One command's arguments. Whatever is wrong with them throws InputError.
class Arguments {
 public:
  /// `operands` names the arguments that come without an option, all of which are required.
  Arguments(std::string_view command, std::span<const std::string> words,
            const po::options_description& options, std::span<const char* const> operands);

  [[nodiscard]] bool has(const char* name) const { return values_.count(name) > 0; }
  /// Unlike `has`, false for a default.
  [[nodiscard]] bool was_given(const char* name) const {
    return has(name) && !values_[name].defaulted();
  }
  /// Empty if it was not given and has no default.
  [[nodiscard]] std::string text(const char* name) const;
  /// Each value of an option that may be repeated.
  [[nodiscard]] std::vector<std::string> texts(const char* name) const;
  /// The value of an option that takes a `whole`, a `real` or a `choice`.
  template <class Number = std::uint64_t>
  [[nodiscard]] Number number(const char* name) const {
    return values_[name].as<Number>();
  }

  /// As it would be typed, in a form to which options can be added.
  [[nodiscard]] const std::string& command_line() const { return command_line_; }
  /// The command that imputes INPUT, with those of `carried` that were given here.
  [[nodiscard]] std::string carry_to_impute(const po::options_description& carried) const;

  /// The options and operands as they were typed, without defaults.
  [[nodiscard]] const std::vector<po::option>& given() const { return given_; }

 private:
  std::string command_line_;
  std::vector<po::option> given_;
  po::variables_map values_;
};

}  // namespace kinfill::cli
