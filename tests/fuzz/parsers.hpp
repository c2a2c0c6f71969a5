#pragma once

#include <string_view>

namespace kinfill::testing {

/// Puts any bytes through every parser of our own. Throws std::logic_error if one of them breaks a
/// promise, or splits the text otherwise than libcsv does alone.
void check_parsers(std::string_view bytes);

}  // namespace kinfill::testing
