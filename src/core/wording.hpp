#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kinfill {

/// Such as "1,234 rows" or "1 row".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun = {});

}  // namespace kinfill
