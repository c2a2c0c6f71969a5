#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kinfill::io {

enum class Wrapper : std::uint8_t { zlib, gzip };

/// Any thread may call it.
[[nodiscard]] std::vector<std::byte> deflate(std::span<const std::byte> bytes, Wrapper wrapper,
                                             int level);

}  // namespace kinfill::io
