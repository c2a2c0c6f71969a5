#include "cli/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace kinfill::cli {
namespace {

using Words = std::vector<std::string>;

[[noreturn]] void refuse(const std::string& wanted, const std::string& given) {
  po::error_with_option_name error("%canonical_option% takes " + wanted + ", not '%value%'");
  error.set_substitute("value", given);
  throw error;  // NOLINT(*-throw-by-value-catch-by-reference)
}

template <class Number>
class InRange final : public po::typed_value<Number> {
 public:
  InRange(Number least, Number most, std::string wanted)
      : po::typed_value<Number>(nullptr), least_(least), most_(most), wanted_(std::move(wanted)) {}

  void xparse(boost::any& store, const Words& words) const override {
    try {
      po::typed_value<Number>::xparse(store, words);
    } catch (const po::invalid_option_value&) {
      refuse(wanted_, words.front());
    }
    const auto number = boost::any_cast<Number>(store);
    const bool wrapped = std::is_unsigned_v<Number> && words.front().starts_with('-');
    if (wrapped || !(number >= least_ && number <= most_)) refuse(wanted_, words.front());
  }

 private:
  Number least_;
  Number most_;
  std::string wanted_;
};

class Choice final : public po::typed_value<std::uint64_t> {
 public:
  explicit Choice(std::span<const std::string_view> choices)
      : typed_value(nullptr), choices_(choices) {}

  void xparse(boost::any& store, const Words& words) const override {
    po::validators::check_first_occurrence(store);
    const std::string& word = po::validators::get_single_string(words);
    const auto found = std::ranges::find(choices_, word);
    if (found == choices_.end()) refuse(fmt::format("{}", fmt::join(choices_, " or ")), word);
    store = static_cast<std::uint64_t>(found - choices_.begin());
  }

 private:
  std::span<const std::string_view> choices_;
};

}  // namespace

po::typed_value<std::string>* value(std::string_view placeholder) {
  return po::value<std::string>()->value_name(std::string(placeholder));
}

po::typed_value<Words>* values(std::string_view placeholder) {
  return po::value<Words>()->value_name(std::string(placeholder));
}

// The options_description that these are added to deletes them.

po::typed_value<std::uint64_t>* whole(std::string_view placeholder, std::uint64_t least,
                                      std::uint64_t most) {
  const std::string wanted = most == UINT64_MAX
                                 ? fmt::format("a whole number of at least {}", least)
                                 : fmt::format("a whole number from {} to {}", least, most);
  return (new InRange(least, most, wanted))->value_name(std::string(placeholder));
}

po::typed_value<double>* real(std::string_view placeholder, double least, double most) {
  return (new InRange(least, most, fmt::format("a number from {} to {}", least, most)))
      ->value_name(std::string(placeholder));
}

po::typed_value<std::uint64_t>* choice(std::string_view placeholder,
                                       std::span<const std::string_view> choices) {
  return (new Choice(choices))->value_name(std::string(placeholder));
}

}  // namespace kinfill::cli
