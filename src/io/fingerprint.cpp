#include "io/fingerprint.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>

#include "core/parallel.hpp"

namespace kinfill::io {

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

std::uint64_t fingerprint(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

std::uint64_t fingerprint(const File& file, std::size_t part, std::size_t parts,
                          const std::function<void()>& tick) {
  const std::uint64_t size = file.size();
  const Range blocks = Range{0, divide_up(size, kMiB)}.part(part, parts);
  std::uint64_t sum = 0;
  std::vector<std::byte> bytes;
  for (std::uint64_t offset = blocks.begin * kMiB; offset < blocks.end * kMiB; offset += kMiB) {
    tick();
    bytes.resize(std::min(kMiB, size - offset));
    file.read(offset, bytes);
    sum += XXH3_64bits_withSeed(bytes.data(), bytes.size(), offset);
  }
  return sum;
}

}  // namespace kinfill::io
