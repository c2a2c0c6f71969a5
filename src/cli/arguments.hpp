#pragma once

#include <boost/program_options.hpp>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace kinfill::cli {

namespace po = boost::program_options;

/// One command's arguments. Whatever is wrong with them throws InputError.
class Arguments {
 public:
  /// `operands` names the arguments that come without an option, all of which are required.
  Arguments(std::string_view command, std::span<const std::string> words,
            const po::options_description& options, std::initializer_list<const char*> operands);

  [[nodiscard]] bool has(const char* name) const { return values_.count(name) > 0; }
  /// Empty if it was not given and has no default.
  [[nodiscard]] std::string text(const char* name) const;
  [[nodiscard]] std::uint64_t whole(const char* name, std::uint64_t least,
                                    std::uint64_t most) const;
  [[nodiscard]] double real(const char* name, double least, double most) const;
  /// The value's position among `choices`.
  [[nodiscard]] std::size_t choice(const char* name,
                                   std::initializer_list<std::string_view> choices) const;

 private:
  po::variables_map values_;
};

/// An option's value, shown in the help as `placeholder`.
[[nodiscard]] po::typed_value<std::string>* value(const char* placeholder);
[[nodiscard]] po::typed_value<std::string>* value(const char* placeholder, const char* fallback);

}  // namespace kinfill::cli
