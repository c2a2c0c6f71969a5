#pragma once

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

/// Whether a level is words whose letter case means nothing: each in lower case, in capitals or
/// capitalised. "mW", "Aa", "Cd4" and "MBps" are not, and must be spelled exactly.
[[nodiscard]] bool is_plain_words(std::string_view level);

}  // namespace kinfill::schema
