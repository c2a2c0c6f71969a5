#pragma once

#include <boost/program_options.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The kinds of value that an option takes. Each is shown in the help as `placeholder`, and Boost
/// refuses one that is not of its kind while it parses.
namespace kinfill::cli {

namespace po = boost::program_options;

[[nodiscard]] po::typed_value<std::string>* value(std::string_view placeholder);
/// Text, for an option that may be repeated.
[[nodiscard]] po::typed_value<std::vector<std::string>>* values(std::string_view placeholder);

[[nodiscard]] po::typed_value<std::uint64_t>* whole(std::string_view placeholder,
                                                    std::uint64_t least = 0,
                                                    std::uint64_t most = UINT64_MAX);
[[nodiscard]] po::typed_value<double>* real(std::string_view placeholder, double least,
                                            double most);
/// One of `choices`, which must outlive it. Its value is the position there.
[[nodiscard]] po::typed_value<std::uint64_t>* choice(std::string_view placeholder,
                                                     std::span<const std::string_view> choices);

}  // namespace kinfill::cli
