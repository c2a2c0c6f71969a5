#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "io/table_file.hpp"

namespace kinfill::pipeline {

/// A checksum of rows that starts at `first_row`. Those of any division of a table add up, modulo
/// 2^64, to the same value.
[[nodiscard]] std::uint64_t fingerprint(std::span<const std::byte> rows, std::size_t row_bytes,
                                        RowNumber first_row);

/// Reads and checks `rows` of a file, and returns the fingerprint of their cells. They are kept in
/// `destination` if that is given.
std::uint64_t scan_rows(const io::TableFile& file, Range rows, std::uint64_t rows_at_once,
                        Table* destination = nullptr);

/// Removes about `count` rows from the front of `rest`, ending where a chunk does if it can, so
/// that no chunk is decoded twice.
[[nodiscard]] Range take_rows(const io::TableFile& file, Range& rest, std::uint64_t count);

}  // namespace kinfill::pipeline
