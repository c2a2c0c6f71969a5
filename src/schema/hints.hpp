#pragma once

#include <vector>

#include "io/hint.hpp"
#include "schema/source.hpp"
#include "stats/profile.hpp"

namespace kinfill::schema {

/// Columns that look like IDs, values that look like markers of gaps, and, unless the table is
/// `scaled`, a column that decides nearly all of the distance.
[[nodiscard]] std::vector<io::Hint> find_hints(const Source& source, const Profile& profile,
                                               bool scaled);

/// Tells the user how many cells a file's valid range has turned into gaps.
[[nodiscard]] std::string out_of_range_text(std::uint64_t cells);

}  // namespace kinfill::schema
