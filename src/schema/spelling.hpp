#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kinfill/options.hpp"

namespace kinfill::schema {

/// Whether "male" may be taken for "Male". The other methods compare levels as they are typed.
[[nodiscard]] constexpr bool merges_spellings(Strategy method, bool as_is) {
  return method == Strategy::learned && !as_is;
}

/// What the spellings of one level have in common: its text apart from letter case, Unicode's
/// equivalent forms, and a last full stop.
[[nodiscard]] std::string plain_spelling(std::string_view level);

/// Whether it is case that tells these levels apart, as with genotypes, units or two-letter codes.
[[nodiscard]] bool does_case_matter(std::span<const std::string> levels);

}  // namespace kinfill::schema
