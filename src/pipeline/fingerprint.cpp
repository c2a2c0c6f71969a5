#include "pipeline/fingerprint.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>

#include "table/parallel.hpp"

namespace kinfill::pipeline {

std::uint64_t fingerprint(std::span<const std::byte> rows, std::size_t row_bytes,
                          RowNumber first_row) {
  if (rows.empty()) return 0;
  std::atomic<std::uint64_t> total = 0;
  parallel_pieces(rows.size() / row_bytes, fit_count(kMiB, row_bytes), [&](Range piece) {
    std::uint64_t sum = 0;
    for (std::size_t row = piece.begin; row < piece.end; ++row) {
      sum += XXH3_64bits_withSeed(&rows[row * row_bytes], row_bytes, first_row + row);
    }
    total += sum;
  });
  return total;
}

}  // namespace kinfill::pipeline
