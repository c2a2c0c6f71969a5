#include "pipeline/scan.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>

#include "pipeline/signals.hpp"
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

Range take_rows(const io::TableFile& file, Range& rest, std::uint64_t count) {
  const std::uint64_t band = file.chunk() ? (*file.chunk())[0] : 1;
  const std::uint64_t past_boundary = (rest.begin + count) % band;
  return rest.take(count < rest.size() && past_boundary < count ? count - past_boundary : count);
}

std::uint64_t scan_rows(const io::TableFile& file, Range rows, std::uint64_t rows_at_once,
                        Table* destination) {
  Table scratch(destination != nullptr ? 0 : std::min(rows_at_once, rows.size()), file.columns());
  std::uint64_t sum = 0;
  for (Range rest = rows; !rest.empty();) {
    obey_stop_request();
    const Range part = take_rows(file, rest, rows_at_once);
    const TableSpan block = destination != nullptr
                                ? destination->span().slice(part.begin - rows.begin, part.size())
                                : scratch.span().slice(0, part.size());
    file.read(part.begin, block);
    sum += fingerprint(std::as_bytes(block.cells()), block.columns * sizeof(double), part.begin);
  }
  return sum;
}

}  // namespace kinfill::pipeline
