#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/appender.hpp"
#include "io/csv/text_file.hpp"

namespace kinfill::io::csv {

/// Collective on the ranks of `file`. Writes `head()` and then `count` parts, each of about a
/// mebibyte, which the ranks take turns to make. Each part is packed by itself, so the bytes do not
/// depend on who made them. Only a zip archive is packed at the end, with the text as `member`.
void write_parts(Appender& file, Packing packing, const std::string& member,
                 const std::function<std::string()>& head, std::uint64_t count,
                 const std::function<std::vector<std::string>(Range)>& make);

}  // namespace kinfill::io::csv
