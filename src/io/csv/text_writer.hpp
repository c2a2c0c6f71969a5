#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/collectives.hpp"
#include "io/file.hpp"

namespace kinfill::io::csv {

/// Collective on `comm`. Writes a new file of `head()` and then `count` parts, each of about a
/// mebibyte, which the ranks take turns to make. With `compress`, each part is one gzip member, so
/// the bytes do not depend on who made them.
void write_parts(const Collectives& comm, const Path& target, bool compress,
                 const std::function<std::string()>& head, std::uint64_t count,
                 const std::function<std::vector<std::string>(Range)>& make);

}  // namespace kinfill::io::csv
