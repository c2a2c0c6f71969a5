#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "core/table.hpp"
#include "io/file.hpp"

/// Checksums, by XXH3. Checkpoints store them, so their values must not change.
namespace kinfill::io {

/// Of rows that start at `first_row`. Those of any division of a table add up, modulo 2^64, to the
/// same value.
[[nodiscard]] std::uint64_t fingerprint(std::span<const std::byte> rows, std::size_t row_bytes,
                                        RowNumber first_row);

[[nodiscard]] std::uint64_t fingerprint(std::string_view text, std::uint64_t seed = 0);

/// Of one of `parts` parts of a file, which add up likewise. `tick` is called often.
[[nodiscard]] std::uint64_t fingerprint(const File& file, std::size_t part, std::size_t parts,
                                        const std::function<void()>& tick);

}  // namespace kinfill::io
