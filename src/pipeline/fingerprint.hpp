#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "table/table.hpp"

namespace kinfill::pipeline {

/// A checksum of rows that starts at `first_row`. Those of any division of a table add up, modulo
/// 2^64, to the same value.
[[nodiscard]] std::uint64_t fingerprint(std::span<const std::byte> rows, std::size_t row_bytes,
                                        RowNumber first_row);

}  // namespace kinfill::pipeline
