#pragma once

#include <string_view>

namespace kinfill::io {

/// How the user would ask for each thing that a message may advise. `schema` has the spellings.
struct Flags {
  std::string_view dataset;
  std::string_view separator;
  std::string_view decimal;
  std::string_view header;
  std::string_view footer;
  std::string_view missing;
  std::string_view ignore;
  std::string_view round;
  std::string_view transpose;
};

}  // namespace kinfill::io
