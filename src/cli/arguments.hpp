#pragma once

#include <boost/program_options.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kinfill::cli {

namespace po = boost::program_options;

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
  [[nodiscard]] std::uint64_t whole(const char* name, std::uint64_t least,
                                    std::uint64_t most) const;
  [[nodiscard]] double real(const char* name, double least, double most) const;
  /// The value's position among `choices`.
  [[nodiscard]] std::size_t choice(const char* name,
                                   std::span<const std::string_view> choices) const;

  /// As it would be typed.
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

/// An option's value, shown in the help as `placeholder`.
[[nodiscard]] po::typed_value<std::string>* value(const char* placeholder);
[[nodiscard]] po::typed_value<std::string>* value(const char* placeholder, const char* fallback);
/// The same for an option that may be repeated.
[[nodiscard]] po::typed_value<std::vector<std::string>>* values(const char* placeholder);

}  // namespace kinfill::cli
